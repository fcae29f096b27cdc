// Arrow's numbers as a field's elements: shared where they are the same, and else converted and checked.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "leaves.hpp"
#include "tensor_type.hpp"

namespace unjag::detail::arrow {

template <class T, class In>
inline constexpr auto narrowing_advice = [] {
  const std::string_view parts[]{"the elements are ", facts_of(dtype_of<In>).name, ", not ", facts_of(dtype_of<T>).name,
                                 "; {.narrow = true} converts them, and checks each"};
  std::array<char, 112> text{};
  char* next = text.data();
  for (const std::string_view part : parts) next = std::copy(part.begin(), part.end(), next);
  return text;
}();

template <class T>
struct number_reader {
  owner array;  ///< keeps the Arrow memory valid
  allocator memory;
  bool narrow = false;
  std::optional<T> fill{};  ///< what a null becomes

  result<shared_array<T>> operator()(const leaves& from) const {
    const format given = from.values.format;
    if (given.form == form::nulls) return convert<T>(from, nullptr);
    if (given.form != form::elements) return fault(errc::wrong_type, "the field needs Arrow numbers here");
    if (given.type == dtype_of<T>) return read<T>(from);
    error refusal = type_fault(dtype_of<T>, given.type);
    result<shared_array<T>> values = refusal;
    with_number_type(given.type, [&]<class In>(In /*type*/) {
      if constexpr (numeric<T>) {
        // Masks are int8 wherever there is no bool of a byte.
        constexpr bool is_mask = std::same_as<T, bool> && std::same_as<In, std::int8_t>;
        refusal.reason = narrowing_advice<T, In>.data();
        values = widens_to<In, T> || is_mask || narrow ? read<In>(from) : refusal;
      }
    });
    return values;
  }

  /// Some values of a buffer of `T`: the buffer itself, unless it is misaligned.
  [[nodiscard]] result<shared_array<T>> share(const std::byte* bytes, consecutive wanted) const {
    if (is_aligned<T>(bytes))
      return shared_array<T>(reinterpret_cast<const T*>(bytes) + wanted.first, wanted.count, array);
    buffer<T> values(memory);
    UNJAG_TRY(values.resize(wanted.count));
    for (std::size_t i = 0; i < wanted.count; ++i) values[i] = load<T>(bytes, wanted[i]);
    return std::move(values).share();
  }

 private:
  template <class In>
  [[nodiscard]] result<shared_array<T>> read(const leaves& from) const {
    if (from.count == 0) return shared_array<T>();
    const consecutive items = from.values.items;
    const auto bytes = items.count == 0 ? nullptr : from.values.buffer(1, items.end(), sizeof(In));
    UNJAG_TRY(bytes);
    if (std::same_as<T, In> && !std::same_as<In, bool> && from.plain()) return share(*bytes, items);
    return convert<In>(from, *bytes);
  }

  template <class In>
  [[nodiscard]] result<shared_array<T>> convert(const leaves& from, const std::byte* bytes) const {
    const auto extension = find_metadata(from.values.type->metadata, name_key);
    UNJAG_TRY(extension);
    const bool any_is_true = std::same_as<T, bool> && *extension == "arrow.bool8";
    const bool plain = from.plain();
    if (!fill && from.values.format.form == form::nulls && from.count != 0) return null_fault().at({}, 0);
    buffer<T> values(memory);
    UNJAG_TRY(values.resize(from.count));
    for (std::size_t i = 0; i < from.count; ++i) {
      if (!plain && from.is_null(i)) {
        if (!fill) return null_fault().at({}, i);
        values[i] = *fill;
        continue;
      }
      const In value = load<In>(bytes, from.place(i));
      if (!fits<T>(value) && !any_is_true) return narrowing_fault<T>(value).at({}, i);
      values[i] = cast_to<T>(value);
    }
    return std::move(values).share();
  }
};

}  // namespace unjag::detail::arrow
