// Datasets as Arrow structs with a child for each field.
#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "../../table/concat.hpp"
#include "abi.hpp"
#include "tensor_type.hpp"

namespace unjag::detail::arrow {

/// Makes a schema or an array. Each has a block of its own, since a consumer may keep one child and release the rest.
/// The block keeps `payload`, and `fill(struct, payload)` points the struct at it.
template <class Struct, class Payload, class Fill, std::same_as<result<handle<Struct>>>... Children>
result<handle<Struct>> make_node(allocator memory, Payload payload, Fill fill, Children... children) {
  status outcome;
  if (!(succeeds(outcome, children ? status() : children.error()) && ...)) return outcome.error();
  struct node {
    Payload payload;
    std::array<handle<Struct>, sizeof...(Children)> children;
    std::array<Struct*, sizeof...(Children)> pointers{};
    owner self{};
  };
  auto block = owner::of_object(node{std::move(payload), {std::move(*children)...}}, memory);
  UNJAG_TRY(block);
  auto& held = *static_cast<node*>(block->data());
  held.self = std::move(*block);
  auto next = held.pointers.begin();
  for (handle<Struct>& child : held.children) *next++ = child.get();

  Struct made{};
  fill(made, held.payload);
  made.n_children = sizeof...(Children);
  made.children = held.pointers.data();
  made.private_data = &held;
  made.release = [](Struct* self) {
    self->release = nullptr;
    const owner last = std::move(static_cast<node*>(self->private_data)->self);
  };
  return handle(made);
}

/// `text` and `name` are static. Nothing is null, but nullable is what other producers' types say, and types must be
/// equal for their arrays to be combined.
template <class... Children>
result<handle<ArrowSchema>> make_type(allocator memory, const char* text, const char* name, Children... children) {
  const auto fill = [&](ArrowSchema& made, std::nullptr_t) {
    made.format = text;
    made.name = name;
    made.flags = ARROW_FLAG_NULLABLE;
  };
  return make_node<ArrowSchema>(memory, nullptr, fill, std::move(children)...);
}

template <class Kind>
result<handle<ArrowSchema>> export_type(const char* name, allocator memory) {
  using T = typename Kind::element_type;
  if constexpr (std::same_as<Kind, utf8>) {
    return make_type(memory, "U", name);
  } else if constexpr (list_kind<Kind>) {
    return make_type(memory, "+L", name, export_type<typename Kind::item>("item", memory));
  } else if constexpr (scalar_kind<Kind>) {
    return make_type(memory, formats[static_cast<std::size_t>(dtype_of<T>)].data(), name);
  } else {
    static_assert(fits<std::int32_t>(Kind::stride), "unjag: an Arrow fixed-size list has fewer than 2^31 items");
    static const auto metadata = tensor_metadata(Kind::extents);
    static const auto text = [] {
      std::array<char, 16> letters{"+w:"};
      std::to_chars(&letters[3], &letters.back(), Kind::stride);
      return letters;
    }();
    auto made = make_type(memory, text.data(), name, export_type<scalar<T>>("item", memory));
    if (made && Kind::extents.size() > 1) (*made)->metadata = metadata.data();
    return made;
  }
}

template <class... Fields>
result<handle<ArrowSchema>> export_schema(field_list<Fields...> /*fields*/, allocator memory) {
  static_assert((require_format<Fields>() && ...));
  return make_type(memory, "+s", "", export_type<typename Fields::kind>(Fields::name.data(), memory)...);
}

/// An array's buffers, and what keeps them valid.
template <std::size_t Count>
struct buffers {
  std::array<const void*, Count + 1> pointers;  ///< the first, for nulls, is absent
  std::array<owner, Count> owners;
};

template <std::size_t Count, class... Children>
result<handle<ArrowArray>> make_array(allocator memory, std::size_t length, buffers<Count> given,
                                      Children... children) {
  const auto fill = [&](ArrowArray& made, buffers<Count>& held) {
    made.length = static_cast<std::int64_t>(length);
    made.n_buffers = Count + 1;
    made.buffers = held.pointers.data();
  };
  return make_node<ArrowArray>(memory, std::move(given), fill, std::move(children)...);
}

template <class T>
result<handle<ArrowArray>> export_elements(const T* values, std::size_t count, const owner& keeper, allocator memory) {
  if constexpr (std::same_as<T, bool>) {
    buffer<std::uint8_t> bits(memory);
    UNJAG_TRY(bits.assign(divide_up(count, 8), 0));
    for (std::size_t i = 0; i < count; ++i) bits[i / 8] |= static_cast<std::uint8_t>(unsigned{values[i]} << i % 8);
    const auto packed = std::move(bits).share();
    return make_array<1>(memory, count, {{nullptr, packed.data()}, {packed.keeper()}});
  } else {
    return make_array<1>(memory, count, {{nullptr, values}, {keeper}});
  }
}

template <class Kind>
result<handle<ArrowArray>> export_cells(cells<Kind> rows, const cell_owners<Kind>& owners, std::size_t count,
                                        allocator memory) {
  if constexpr (fixed_kind<Kind>) {
    auto elements = export_elements(rows.values, count * Kind::stride, owners.values, memory);
    if (scalar_kind<Kind>) return elements;
    return make_array<0>(memory, count, {}, std::move(elements));
  } else {
    static constexpr std::int64_t no_lists = 0;
    const std::int64_t* const offsets = count == 0 ? &no_lists : rows.offsets;
    if constexpr (std::same_as<Kind, utf8>) {
      return make_array<2>(memory, count,
                           {{nullptr, offsets, rows.items.values}, {owners.offsets, owners.items.values}});
    } else {
      return make_array<1>(memory, count, {{nullptr, offsets}, {owners.offsets}},
                           export_cells(rows.items, owners.items, static_cast<std::size_t>(offsets[count]), memory));
    }
  }
}

/// Shares a stored column whose rows are consecutive, and gathers any other.
template <class D, class F>
result<handle<ArrowArray>> export_column(const D& rows, F field) {
  const auto share = [&](const auto& column) {
    return export_cells(column.rows, column.owners, rows.size(), rows.memory());
  };
  // Lists of bools are gathered too, or each slice would pack the bits of all rows before it.
  if constexpr (stored_column<column_in<D, F>> && !std::same_as<element_of<F>, bool>) {
    if (column_of(rows, field).index == nullptr) return share(column_of(rows, field));
  }
  const auto copy = try_concat(rows.select(field));
  UNJAG_TRY(copy);
  if constexpr (const auto& column = column_of(*copy, field); requires { column.pieces; }) {
    return share(column.base);
  } else {
    return share(column);
  }
}

template <class D>
result<handle<ArrowArray>> export_rows(const D& rows) {
  UNJAG_TRY(rows.validate());
  return D::schema::apply(
      [&](auto... fields) { return make_array<0>(rows.memory(), rows.size(), {}, export_column(rows, fields)...); });
}

}  // namespace unjag::detail::arrow
