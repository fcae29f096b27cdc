// Appends values of any suitable C++ type to a column of one kind, checking what the type doesn't fix.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <string_view>
#include <utility>

#include "../schema/traits.hpp"
#include "stored.hpp"

namespace unjag::detail {

template <class T, std::input_iterator Iterator>
status append_elements(buffer<T>& values, Iterator first, std::size_t count) {
  if constexpr (std::convertible_to<Iterator, const T*>) {
    return values.append(first, count);
  } else {
    UNJAG_TRY(values.grow_by(count));
    for (T *out = values.end() - count, *end = values.end(); out != end; ++out, ++first) *out = cast_to<T>(*first);
    return {};
  }
}

/// Appends the elements of a value of a fixed or flat list kind.
template <class Kind, class V, class T>
status append_flat(buffer<T>& values, const V& value) {
  if constexpr (std::same_as<Kind, utf8>) {
    const std::string_view text(value);
    return values.append(text.data(), text.size());
  } else if constexpr (tensor_like<V>) {
    const auto items = count_items<Kind>(value);
    UNJAG_TRY(items);
    return append_elements(values, tensor_traits<V>::elements(value),
                           saturating_multiply(*items, leaf_of<Kind>::stride));
  } else if constexpr (scalar_kind<Kind>) {
    return values.push_back(cast_to<T>(value));
  } else {
    const std::size_t before = values.size();
    if constexpr (scalar_kind<inner_of<Kind>> && std::ranges::contiguous_range<const V> &&
                  !tensor_like<std::ranges::range_value_t<V>>) {
      UNJAG_TRY(append_elements(values, std::ranges::data(value), std::ranges::size(value)));
    } else {
      std::conditional_t<list_like<V>, const V&, V> items = value;  // a filter can't be walked while it is const
      for (const std::ranges::range_value_t<V>& item : items) {
        UNJAG_TRY(append_flat<inner_of<Kind>>(values, item));
      }
    }
    if constexpr (fixed_kind<Kind>) {
      return validate_extent((values.size() - before) / inner_of<Kind>::stride, Kind::extents[0]);
    } else {
      return {};
    }
  }
}

/// Builds a stored column a row at a time. A failed append may leave a partial row, which `shrink_to` removes.
template <class Kind>
class column_builder {
  static_assert(!run_time_kind<Kind>,
                "unjag: a field with a run-time extent can be borrowed, but not stored in a table or a record");

 public:
  explicit column_builder(allocator memory) : values_(memory) {}

  template <class V>
  status append(const V& value) {
    return append_flat<Kind>(values_, value);
  }

  status reserve(std::size_t rows, std::size_t /*items*/ = 0) {
    return values_.reserve(saturating_multiply(rows, Kind::stride));
  }
  /// Reserves memory from two equally long samples of rows. Call it with 0 after the first, and after the second with
  /// the number of further samples to make room for. The smaller sample is the estimate, so that a few long rows don't
  /// inflate it.
  status expect(std::size_t samples) {
    const std::size_t first = std::exchange(sampled_, values_.size());
    const std::size_t each = smaller(first, values_.size() - first);
    return values_.reserve(saturating_add(values_.size(), saturating_multiply(each, samples)));
  }
  [[nodiscard]] std::size_t size() const { return values_.size() / Kind::stride; }
  void shrink_to(std::size_t rows) { values_.shrink_to(rows * Kind::stride); }
  buffer<typename Kind::element_type>& values() { return values_; }

  [[nodiscard]] stored_view<Kind> view() const { return {{values_.data()}}; }
  /// The rows so far. Appending more leaves them as they are.
  [[nodiscard]] stored<Kind> snapshot() const { return {view(), {values_.keeper()}, {}}; }
  void trim() { values_.trim(); }

 private:
  buffer<typename Kind::element_type> values_;
  std::size_t sampled_ = 0;
};

template <list_kind Kind>
class column_builder<Kind> {
 public:
  explicit column_builder(allocator memory) : offsets_(memory), items_(memory) {}

  template <class V>
  status append(const V& value) {
    UNJAG_TRY(extend(value));
    return end_row();
  }

  /// Adds the items of a list to the row being built, which `end_row` completes.
  template <class V>
  status extend(const V& value) {
    if constexpr (flat_list_kind<Kind>) {
      return append_flat<Kind>(items_.values(), value);
    } else {
      for (const auto& item : value) {
        UNJAG_TRY(items_.append(item));
      }
      return {};
    }
  }

  status end_row() { return end_row_at(items_.size()); }

  status end_row_at(std::size_t item) {
    if (offsets_.size() == 0) {
      UNJAG_TRY(offsets_.push_back(0));
    }
    return offsets_.push_back(static_cast<std::int64_t>(item));
  }

  status reserve(std::size_t rows, std::size_t items = 0) {
    UNJAG_TRY(offsets_.reserve(saturating_add(rows, 1)));
    return items_.reserve(items);
  }
  status expect(std::size_t samples) { return items_.expect(samples); }
  [[nodiscard]] std::size_t size() const { return larger<std::size_t>(offsets_.size(), 1) - 1; }
  void shrink_to(std::size_t rows) {
    offsets_.shrink_to(rows + 1);
    items_.shrink_to(offsets_.size() == 0 ? 0 : static_cast<std::size_t>(offsets_.back()));
  }
  column_builder<typename Kind::item>& items() { return items_; }

  [[nodiscard]] stored_view<Kind> view() const { return {{offsets_.data(), items_.view().rows}}; }
  [[nodiscard]] stored<Kind> snapshot() const { return {view(), {offsets_.keeper(), items_.snapshot().owners}, {}}; }
  void trim() { items_.trim(); }

 private:
  buffer<std::int64_t> offsets_;
  column_builder<typename Kind::item> items_;
};

}  // namespace unjag::detail
