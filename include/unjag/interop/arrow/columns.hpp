// Makes a stored column of an Arrow slice, one level of its kind at a time.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "../../schema/traits.hpp"
#include "../../table/column_builder.hpp"
#include "numbers.hpp"

namespace unjag::detail::arrow {

/// The lists of a slice, and all their items.
struct nesting {
  bounds lists;
  slice items;

  static result<nesting> of(const slice& outer) {
    if (outer.format.form != form::lists && outer.format.form != form::fixed_lists)
      return fault(errc::wrong_type, "the field needs an Arrow list here");
    const auto lists = bounds::of(outer);
    UNJAG_TRY(lists);
    const auto items = outer.child(0, lists->all());
    if (!items) return lists->lifted(items.error());
    return nesting{*lists, *items};
  }
};

/// The elements inside items of a fixed shape. An axis may be any kind of list, and a tensor is all remaining axes.
inline result<slice> elements_of(const slice& outer, std::span<const std::size_t> extents) {
  if (extents.empty()) return outer;
  if (outer.format.form == form::nulls) return if_valid(outer.validate_no_nulls(), outer);
  const auto level = nesting::of(outer);
  UNJAG_TRY(level);
  const auto is_tensor = match_tensor(outer.type->metadata, extents);
  UNJAG_TRY(is_tensor);
  const std::size_t axes = *is_tensor ? extents.size() : 1;
  std::size_t size = 1;
  for (const std::size_t extent : extents.first(axes)) size *= extent;
  if (outer.format.form == form::fixed_lists) {
    UNJAG_TRY(validate_extent(outer.format.size, size));
  } else {
    for (std::size_t i = 0; i < outer.items.count; ++i) {
      UNJAG_TRY(validate_extent(level->lists[i + 1] - level->lists[i], size).at({}, i));
    }
  }
  auto inner = elements_of(level->items, extents.subspan(axes));
  return inner ? inner : level->lists.lifted(inner.error());
}

/// Reads the kinds whose elements are `T`.
template <class T>
class column_reader {
 public:
  explicit column_reader(number_reader<T> numbers) : numbers_(std::move(numbers)) {}

  template <fixed_kind Kind>
  result<stored<Kind>> read(const slice& rows) const {
    const auto elements = elements_of(rows, Kind::extents);
    UNJAG_TRY(elements);
    const auto values = and_then(leaves::of(*elements, numbers_.memory), numbers_);
    if (values) return fixed_column<Kind>(*values);
    const error& failure = values.error();
    return failure.row == error::no_row ? failure : placed_at(failure, failure.row / Kind::stride);
  }

  template <std::same_as<utf8> Kind>
  result<stored<utf8>> read(const slice& rows) const {
    if (rows.format.form != form::strings) return copy_strings(rows);
    UNJAG_TRY(rows.validate_no_nulls());
    const auto strings = bounds::of(rows);
    UNJAG_TRY(strings);
    const consecutive all = strings->all();
    const auto share = [&](const std::byte* bytes) { return numbers_.share(bytes, all); };
    const auto letters = all.count == 0 ? shared_array<char>() : and_then(rows.buffer(2, all.end(), 1), share);
    UNJAG_TRY(letters);
    return list_column<utf8>(*strings, rows.items.count, fixed_column<utf8::item>(*letters));
  }

  template <list_kind Kind>
    requires(!std::same_as<Kind, utf8>)
  result<stored<Kind>> read(const slice& rows) const {
    // Where every list is empty, producers give its items the type null.
    if (rows.format.form == form::nulls) return if_valid(rows.validate_no_nulls(), stored<Kind>{});
    const auto level = nesting::of(rows);
    UNJAG_TRY(level);
    UNJAG_TRY(match_tensor(rows.type->metadata, {&rows.format.size, 1}));  // one with more axes would be flattened
    const auto items = read<typename Kind::item>(level->items);
    if (!items) return level->lists.lifted(items.error());
    return list_column<Kind>(level->lists, rows.items.count, *items);
  }

 private:
  template <class Kind>
  static stored<Kind> fixed_column(const shared_array<typename Kind::element_type>& values) {
    return {{{values.data()}}, {values.keeper()}, {}};
  }

  /// The column's offsets start at 0, as `items` does.
  template <class Kind>
  result<stored<Kind>> list_column(const bounds& lists, std::size_t count,
                                   const stored<typename Kind::item>& items) const {
    const std::int64_t* const shared = lists.shareable();
    const auto offsets =
        shared != nullptr ? result(shared_array(shared, count + 1, numbers_.array)) : rebased(lists, count);
    UNJAG_TRY(offsets);
    return stored<Kind>{{{offsets->data(), items.rows}}, {offsets->keeper(), items.owners}, {}};
  }

  [[nodiscard]] result<shared_array<std::int64_t>> rebased(const bounds& lists, std::size_t count) const {
    buffer<std::int64_t> offsets(numbers_.memory);
    UNJAG_TRY(offsets.resize(count + 1));
    for (std::size_t i = 0, first = lists[0]; i <= count; ++i) offsets[i] = static_cast<std::int64_t>(lists[i] - first);
    return std::move(offsets).share();
  }

  /// Those that don't lie end to end.
  [[nodiscard]] result<stored<utf8>> copy_strings(const slice& rows) const {
    const auto strings = leaves::of(rows, numbers_.memory);
    UNJAG_TRY(strings);
    if (!strings->values.format.is_text() && strings->values.format.form != form::nulls)
      return fault(errc::wrong_type, "the field needs an Arrow string here");
    column_builder<utf8> copies(numbers_.memory);
    for (std::size_t i = 0; i < strings->count; ++i) {
      const auto text = strings->text(i);
      if (!text) return placed_at(text.error(), i);
      UNJAG_TRY(copies.append(*text));
    }
    return copies.snapshot();
  }

  static error placed_at(error failure, std::size_t row) {
    failure.row = row;
    return failure;
  }

  number_reader<T> numbers_;
};

}  // namespace unjag::detail::arrow
