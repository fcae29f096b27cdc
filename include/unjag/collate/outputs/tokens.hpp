// A ragged field's own values, padded or flat.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <tuple>

#include "../forms/checks.hpp"
#include "../layout/sizes.hpp"
#include "../values/value_output.hpp"

namespace unjag {
namespace detail {

/// The stated pad value, or else the fill that a field declares.
template <class To, class From, class T>
constexpr option<T> pad_value(option<T> stated) {
  if constexpr (From::alignment::fill != 0) {
    return stated.stated() ? stated : option<T>(From::alignment::fill);
  } else if constexpr (To::alignment::fill != 0) {
    return pad_value<To, To>(stated);
  } else {
    return stated;
  }
}

template <class To, class T, class From>
struct token_output : token_shaped<To, T, From> {
  using item = leaf_of<typename From::kind>;
  static constexpr per written = per::token;
  static constexpr bool copies = true;
  static constexpr bool planar = false;
  static constexpr std::size_t per_cell = item::stride;

  option<T> pad = pad_value<To, From, T>({});

  static constexpr auto shape(const auto& layout) {
    return std::apply([&](auto... inner) { return extended(layout.per_token(), inner...); }, item::extents);
  }

  constexpr status check_options(const auto& /*outputs*/) const {
    return pad.valid() ? status() : bad_option("the pad value doesn't fit the element type");
  }

  template <class = this_build>
  UNJAG_INLINE static status measure_row(const auto& rows, std::size_t row, std::size_t& /*count*/)
    requires(!widens_to<element_of<From>, T> && numeric<T>)
  {
    return validate_stretches<From>(
        rows, row, [](const auto& part) UNJAG_INLINE_LAMBDA { return validate_tokens<T, From>(part); });
  }
};

template <class To, class T, class From, class Width>
struct padded_output : token_output<To, T, From> {
  using width_spec = Width;

  width_rule rule;
  std::optional<unjag::side> side;

  constexpr explicit padded_output(const pad_options<T>& options)
      : token_output<To, T, From>{{}, pad_value<To, From>(options.value)},
        rule(rule_from<Width>(options)),
        side(options.side) {}
};

/// An image's lines are the items of its axis, so `rule` is for its height.
template <class To, class T, class From, class Width>
  requires image_kind<typename From::kind>
struct padded_output<To, T, From, Width> : token_output<To, T, From> {
  using width_spec = Width;

  width_rule breadth_rule;
  width_rule rule;
  std::optional<unjag::side> side;
  bool centered;

  constexpr explicit padded_output(const image_options<T>& options)
      : token_output<To, T, From>{{}, pad_value<To, From>(options.value)},
        breadth_rule(rule_from<decltype(breadth_spec())>(options)),
        rule(options.height.stated() || options.heights.size() != 0 || !options.heights.valid() || two_sizes
                 ? width_rule(options.multiple_of, options.height, options.heights, Width{}, height_words,
                              options.at_least)
                 : breadth_rule),
        side(options.side),
        centered(options.centered) {}

 private:
  static constexpr bool two_sizes = requires { Width::breadth; };

  static constexpr auto breadth_spec() {
    if constexpr (two_sizes) {
      return static_width<Width::breadth>{};
    } else {
      return Width{};
    }
  }
};

template <class From, class T>
using padding_for = std::conditional_t<image_kind<typename From::kind>, image_options<T>, pad_options<T>>;

template <class To, class T, class From>
struct flat_output : token_output<To, T, From> {
  static constexpr bool flattens = true;
};

template <class To, class T, class From, class Width>
struct grown_flat_output : flat_output<To, T, From> {
  using size_spec = Width;

  long_rule rule;
  size_option document_multiple;
  std::optional<unjag::filler> filler;

  constexpr explicit grown_flat_output(const flat_options<T>& options)
      : flat_output<To, T, From>{{{}, pad_value<To, From>(options.value)}},
        rule(rule_from<Width>(options)),
        document_multiple(options.document_multiple),
        filler(options.filler) {}
};

template <class O>
concept writes_tokens =
    std::derived_from<O, token_output<typename O::field, typename O::element_type, typename O::along>>;

template <class O>
struct by_list_output : O {
  size_option lists;

  constexpr status check_options(const auto& outputs) const {
    return positive(lists) ? O::check_options(outputs) : bad_option("list_by_list needs at least 1 list");
  }

  template <class = this_build>
  UNJAG_INLINE status measure_row(const auto& rows, std::size_t row, [[maybe_unused]] std::size_t& count) const {
    if (const std::size_t own = column_of(rows, along_of<O>{})[row].size(); own != *lists) [[unlikely]]
      return fault(errc::wrong_shape, "%a lists where %e are needed", *lists, own).at(O::along::name);
    if constexpr (measures_rows<O>) return O::measure_row(rows, row, count);
    return {};
  }
};

template <class O>
struct one_row_output : O {
  static constexpr auto shape(const auto& layout) {
    return std::apply([](auto... inner) { return std::array{std::size_t{1}, inner...}; }, O::shape(layout));
  }
};

}  // namespace detail

/// `[B, L, N...]`, or `[B, C, L, N...]` for a ragged of ragged. `T` is the output's element type.
template <class T = void, detail::any_field F>
constexpr auto padded(F /*field*/, const detail::padding_for<F, detail::element_for<T, F>>& options = {}) {
  return detail::with_any_extent(detail::padded_output<F, detail::element_for<T, F>, F, detail::free_width>(options));
}

template <class T = void, detail::any_field F, detail::width_spec Width>
constexpr auto padded(F /*field*/, Width /*width*/,
                      const detail::padding_for<F, detail::element_for<T, F>>& options = {}) {
  return detail::with_any_extent(detail::padded_output<F, detail::element_for<T, F>, F, Width>(options));
}

/// The same under another name.
template <class T = void, detail::any_field To, detail::any_field From>
constexpr auto padded(To /*to*/, From /*from*/,
                      const detail::padding_for<From, detail::copied_element<T, To, From>>& options = {}) {
  return detail::with_any_extent(
      detail::padded_output<To, detail::copied_element<T, To, From>, From, detail::free_width>(options));
}

template <class T = void, detail::any_field To, detail::any_field From, detail::width_spec Width>
constexpr auto padded(To /*to*/, From /*from*/, Width /*width*/,
                      const detail::padding_for<From, detail::copied_element<T, To, From>>& options = {}) {
  return detail::with_any_extent(detail::padded_output<To, detail::copied_element<T, To, From>, From, Width>(options));
}

/// `[B, H, W, C]` for an image, with both sizes in the type.
template <class T = void, detail::any_field To, detail::any_field From, std::size_t Width, std::size_t Height>
  requires detail::image_kind<typename From::kind>
constexpr auto padded(To /*to*/, From /*from*/, detail::static_width<Width> /*width*/,
                      detail::static_height<Height> /*height*/,
                      const image_options<detail::copied_element<T, To, From>>& options = {}) {
  return detail::with_any_extent(
      detail::padded_output<To, detail::copied_element<T, To, From>, From, detail::static_image<Width, Height>>(
          options));
}

/// The same under the field's own name.
template <class T = void, detail::any_field F, std::size_t Width, std::size_t Height>
  requires detail::image_kind<typename F::kind>
constexpr auto padded(F field, detail::static_width<Width> columns, detail::static_height<Height> lines,
                      const image_options<detail::copied_element<T, F, F>>& options = {}) {
  return padded<T>(field, field, columns, lines, options);
}

/// `[total, N...]`: the rows end to end. The other outputs along this field become flat too. Each list of a ragged of
/// ragged is a sequence, and a row with fewer lists than another has empty ones after its own.
template <class T = void, detail::any_field To, detail::any_field From = To>
constexpr auto flat(To /*to*/, From /*from*/ = {}) {
  return detail::with_any_extent(detail::flat_output<To, detail::copied_element<T, To, From>, From>{});
}

/// The same, grown to a size. The other outputs have their padding on the cells that are added.
template <class T = void, detail::any_field To, detail::any_field From>
constexpr auto flat(To /*to*/, From /*from*/, const flat_options<detail::copied_element<T, To, From>>& options) {
  return detail::with_any_extent(
      detail::grown_flat_output<To, detail::copied_element<T, To, From>, From, detail::free_width>(options));
}

/// The same under the field's own name.
template <class T = void, detail::any_field F>
constexpr auto flat(F field, const flat_options<detail::copied_element<T, F, F>>& options) {
  return flat<T>(field, field, options);
}

/// The same with its size in the type, which `static_batch` needs.
template <class T = void, detail::any_field F, std::size_t Size>
constexpr auto flat(F /*field*/, detail::static_width<Size> size,
                    const flat_options<detail::element_for<T, F>>& options = {}) {
  return detail::with_any_extent(detail::grown_flat_output<F, detail::element_for<T, F>, F, decltype(size)>(options));
}

/// Lays a flat ragged of ragged out as TorchRec's `KeyedJaggedTensor`: the first list of every row, then the second,
/// and so on. Each row must have exactly that many `lists`. The other outputs along the field follow.
template <output O>
  requires detail::flattens<O> && detail::nested_token_kind<typename O::along::kind>
constexpr auto list_by_list(const O& values, detail::size_option lists) {
  return detail::by_list_output<O>{values, lists};
}

/// Any output with a leading axis of 1, for engines that want a flat one as `[1, total]`.
template <output O>
constexpr auto as_one_row(const O& tensor) {
  return detail::one_row_output<O>{tensor};
}

}  // namespace unjag
