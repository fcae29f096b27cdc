// Makes a stored column of an Arrow slice, one level of its kind at a time.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "../../schema/traits.hpp"
#include "../../table/stored.hpp"
#include "bounds.hpp"
#include "tensor_type.hpp"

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

class column_reader {
 public:
  /// `array` keeps the Arrow memory valid, and `memory` is for what must be copied.
  column_reader(owner array, allocator memory) : array_(std::move(array)), memory_(memory) {}

  template <fixed_kind Kind>
  result<stored<Kind>> read(const slice& rows) const {
    const auto elements = elements_of(rows, Kind::extents);
    UNJAG_TRY(elements);
    return transform(read_elements<typename Kind::element_type>(*elements), fixed_column<Kind>);
  }

  template <std::same_as<utf8> Kind>
  result<stored<utf8>> read(const slice& rows) const {
    if (rows.format.form != form::strings) return fault(errc::wrong_type, "the field needs an Arrow string here");
    const auto strings = bounds::of(rows);
    UNJAG_TRY(strings);
    const auto letters = read_as<char, char>(rows, 2, strings->all());
    UNJAG_TRY(letters);
    return list_column<utf8>(*strings, rows.items.count, fixed_column<utf8::item>(*letters));
  }

  template <list_kind Kind>
    requires(!std::same_as<Kind, utf8>)
  result<stored<Kind>> read(const slice& rows) const {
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
    const auto rebased = [&, first = lists[0]](std::size_t i) { return static_cast<std::int64_t>(lists[i] - first); };
    const auto offsets =
        shared != nullptr ? result(shared_array(shared, count + 1, array_)) : generate(count + 1, rebased);
    UNJAG_TRY(offsets);
    return stored<Kind>{{{offsets->data(), items.rows}}, {offsets->keeper(), items.owners}, {}};
  }

  template <class T>
  result<shared_array<T>> read_elements(const slice& from) const {
    if (from.format.form != form::elements) return fault(errc::wrong_type, "the field needs Arrow numbers here");
    if (from.format.type == dtype_of<T>) return read_as<T, T>(from, 1, from.items);
    return read_widened<T, bool, std::int8_t, std::int16_t, std::int32_t, std::uint8_t, std::uint16_t, std::uint32_t,
                        float>(from);
  }

  template <class T, class... Narrower>
  result<shared_array<T>> read_widened(const slice& from) const {
    result<shared_array<T>> values = type_fault(dtype_of<T>, from.format.type);
    const auto attempt = [&]<class In>(In /*type*/) {
      if constexpr (widens_to<In, T>) {
        if (from.format.type == dtype_of<In>) values = read_as<T, In>(from, 1, from.items);
      }
    };
    (attempt(Narrower{}), ...);
    return values;
  }

  /// Some values of a buffer of `In`: the buffer itself if possible, else a copy.
  template <class T, class In>
  result<shared_array<T>> read_as(const slice& from, std::size_t index, consecutive wanted) const {
    if (wanted.count == 0) return shared_array<T>();
    const auto bytes = from.buffer(index, wanted.first + wanted.count, sizeof(In));
    UNJAG_TRY(bytes);
    constexpr bool packed = std::same_as<In, bool>;
    if (std::same_as<T, In> && !packed && is_aligned<T>(*bytes))
      return shared_array<T>(reinterpret_cast<const T*>(*bytes) + wanted.first, wanted.count, array_);
    return generate(wanted.count, [&](std::size_t i) {
      if constexpr (packed) {
        return static_cast<T>(load_bit(*bytes, wanted[i]));
      } else {
        return static_cast<T>(load<In>(*bytes, wanted[i]));
      }
    });
  }

  template <class Value, class T = std::invoke_result_t<Value, std::size_t>>
  result<shared_array<T>> generate(std::size_t count, Value value_at) const {
    buffer<T> values(memory_);
    UNJAG_TRY(values.resize(count));
    for (std::size_t i = 0; i < count; ++i) values[i] = value_at(i);
    return std::move(values).share();
  }

  owner array_;
  allocator memory_;
};

}  // namespace unjag::detail::arrow
