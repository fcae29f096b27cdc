// What can be done to each element on its way to the tensor. A stated pad value goes through it too.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <ranges>

#include "opened.hpp"

namespace unjag {

/// As in ONNX's `QuantizeLinear`.
struct quantize_options {
  detail::option<float> scale{};  ///< required; the value of one step
  detail::option<int> zero_point = 0;
};

namespace detail {

template <class R>
concept per_channel =
    std::ranges::random_access_range<const R> && std::ranges::sized_range<const R> && number<item_of<R>>;

/// The narrowest float that is as fine as both.
template <class A, class B>
using real_for = std::common_type_t<float, std::conditional_t<std::floating_point<A>, A, float>,
                                    std::conditional_t<std::floating_point<B>, B, float>>;

/// It gives a `Real`, and works in `double` where the integers that it is given have no equal in that.
template <class Before, class Real, class Mean, class Deviation>
struct normalize_step : Before {
  static constexpr bool by_channel = true;
  static constexpr bool changes_padding = true;
  static constexpr bool starts_with_floats = Before::starts_with_floats || std::same_as<Before, unchanged>;

  Mean mean;
  Deviation deviation;

  /// The function rises, so it is finite everywhere if it is at both ends.
  template <class In>
  [[nodiscard]] constexpr bool may_refuse([[maybe_unused]] std::size_t channels) const {
    bool overflows = true;
    if constexpr (std::same_as<Before, unchanged>) {
      using bounded = std::conditional_t<number<In>, In, float>;
      overflows = false;
      for (std::size_t channel = 0; channel < channels; ++channel)
        overflows |= !stays_finite(lowest<bounded>, channel) || !stays_finite(highest<bounded>, channel);
    }
    return overflows;
  }

  UNJAG_INLINE constexpr Real operator()(auto value, element_place at) const {
    return normalize(Before::operator()(value, at), at.channel);
  }

  UNJAG_INLINE constexpr bool accepts(auto value, element_place at) const {
    return Before::accepts(value, at) && stays_finite(Before::operator()(value, at), at.channel);
  }

  [[nodiscard]] constexpr status refusal(auto value, element_place at) const {
    UNJAG_TRY(Before::refusal(value, at));
    return accepts(value, at) ? status() : fault(errc::narrowing, "a finite value would be normalized to infinity");
  }

  [[nodiscard]] constexpr Real padded(auto value, std::size_t channel) const {
    return normalize(Before::padded(value, channel), channel);
  }

  [[nodiscard]] constexpr bool accepts_pad(auto value, std::size_t channel) const {
    return Before::accepts_pad(value, channel) && stays_finite(Before::padded(value, channel), channel);
  }

  [[nodiscard]] constexpr status validate(std::size_t channels) const {
    for (const std::size_t given : {std::size_t{std::ranges::size(mean)}, std::size_t{std::ranges::size(deviation)}}) {
      if (given != channels && channels != 0)
        return fault(errc::invalid_option, "%a means or deviations are given for %e channels", channels, given);
    }
    for (std::size_t channel = 0; channel < channels; ++channel) {
      if (is_finite(of(mean, channel)) && is_finite(of(deviation, channel)) && of(deviation, channel) > 0) continue;
      return fault(errc::invalid_option, "channel %a needs a finite mean, and a finite deviation above 0", 0, channel);
    }
    return Before::validate(channels);
  }

 private:
  template <class In>
  UNJAG_INLINE constexpr Real normalize(In value, std::size_t channel) const {
    using exact = std::conditional_t<widens_to<In, Real>, Real, std::common_type_t<Real, double>>;
    return static_cast<Real>((cast_to<exact>(value) - of<exact>(mean, channel)) / of<exact>(deviation, channel));
  }

  UNJAG_INLINE constexpr bool stays_finite(auto value, std::size_t channel) const {
    return is_finite(normalize(value, channel)) == is_finite(cast_to<Real>(value));
  }

  template <class To = Real, class R>
  UNJAG_INLINE static constexpr To of(const R& values, std::size_t channel) {
    return static_cast<To>(std::ranges::begin(values)[static_cast<std::ranges::range_difference_t<const R>>(channel)]);
  }
};

template <class Before, class T>
struct quantize_step : Before {
  template <class In>
  [[nodiscard]] constexpr bool may_refuse(std::size_t channels) const {
    return Before::template may_refuse<In>(channels) || !std::integral<decltype(Before::witness(In{}, {}))>;
  }

  quantize_options options;

  UNJAG_INLINE constexpr T operator()(auto value, element_place at) const {
    return quantize(Before::operator()(value, at));
  }

  UNJAG_INLINE constexpr bool accepts(auto value, element_place at) const {
    return Before::accepts(value, at) && !is_nan(cast_to<float>(Before::witness(value, at)));
  }

  [[nodiscard]] constexpr status refusal(auto value, element_place at) const {
    UNJAG_TRY(Before::refusal(value, at));
    return accepts(value, at) ? status() : fault(errc::narrowing, "NaN can't be quantized");
  }

  [[nodiscard]] constexpr status validate(std::size_t channels) const {
    if (!is_finite(*options.scale) || *options.scale <= 0) return bad_option("scale must be finite and above 0");
    if (!options.zero_point.valid() || !fits<T>(*options.zero_point))
      return bad_option("zero_point doesn't fit the element type");
    return Before::validate(channels);
  }

  [[nodiscard]] constexpr T padded(auto value, std::size_t channel) const {
    return quantize(Before::padded(value, channel));
  }
  [[nodiscard]] constexpr bool accepts_pad(auto value, std::size_t channel) const {
    return Before::accepts_pad(value, channel) && !is_nan(cast_to<float>(Before::padded(value, channel)));
  }
  [[nodiscard]] constexpr T padding(auto value) const { return quantize(Before::padding(value)); }

 private:
  /// Adding 1.5 * 2^23 rounds to even, and leaves bits that sort as the values do. They saturate with no branch.
  UNJAG_INLINE constexpr T quantize(auto value) const {
    constexpr float shift = 0x1.8p23F;
    const std::int32_t origin = std::bit_cast<std::int32_t>(shift) - *options.zero_point;
    const auto bits = std::bit_cast<std::int32_t>(cast_to<float>(value) / *options.scale + shift);
    return static_cast<T>(smaller(larger(bits, origin + lowest<T>), origin + highest<T>) - origin);
  }
};

template <class Before, class Function, bool TakesChannel>
struct function_step : Before {
  static constexpr bool by_channel = TakesChannel || Before::by_channel;

  static constexpr bool changes_padding = true;
  Function function;

  [[nodiscard]] constexpr auto padded(auto value, std::size_t channel) const {
    if constexpr (TakesChannel) {
      return function(Before::padded(value, channel), channel);
    } else {
      return function(Before::padded(value, channel));
    }
  }

  UNJAG_INLINE constexpr auto operator()(auto value, element_place at) const {
    if constexpr (TakesChannel) {
      return function(Before::operator()(value, at), at.channel);
    } else {
      return function(Before::operator()(value, at));
    }
  }

  UNJAG_INLINE constexpr auto witness(auto value, element_place at) const { return (*this)(value, at); }
};

template <class Before, class Counter>
struct raise_step : Before {
  using counted_by = Counter;
  static constexpr bool by_channel = Before::by_channel || !any_field<Counter>;

  template <class In>
  static constexpr bool may_refuse(std::size_t /*channels*/) {
    return true;
  }

  UNJAG_INLINE constexpr std::int64_t operator()(auto value, element_place at) const {
    return static_cast<std::int64_t>(index(value, at) + static_cast<std::uint64_t>(at.graph.before));
  }

  UNJAG_INLINE constexpr bool accepts(auto value, element_place at) const {
    return Before::accepts(value, at) && index(value, at) < static_cast<std::uint64_t>(at.graph.count);
  }

  [[nodiscard]] constexpr status refusal(auto value, element_place at) const {
    UNJAG_TRY(Before::refusal(value, at));
    if (accepts(value, at)) return {};
    return fault(errc::out_of_range, "there is no item %a among %e", at.graph.count, Before::operator()(value, at));
  }

 private:
  UNJAG_INLINE constexpr std::uint64_t index(auto value, element_place at) const {
    return static_cast<std::uint64_t>(Before::operator()(value, at));
  }
};

template <class CountedBy, class... Counters, class O>
constexpr auto raise_by(const O& indices) {
  static_assert((about<(token_kind<typename Counters::kind> ||
                        (scalar_kind<typename Counters::kind> && std::integral<element_of<Counters>>)),
                       typename Counters::key> &&
                 ...),
                "unjag: raised counts the items of a ragged field, or takes a scalar integer field");
  static_assert(about<!nested_token_kind<typename values_of<O>::kind>, typename O::field::key>,
                "unjag: a ragged of ragged can't be raised");
  const auto open = opened(indices);
  return with_steps<typename O::element_type>(open, raise_step<steps_of<O>, CountedBy>{open.steps});
}

}  // namespace detail

/// `(x - mean[c]) / deviation[c]` for each channel `c`, the index along the field's last axis. Both ranges are copied,
/// so a span must outlive the collator. An output of integers becomes one of floats.
template <detail::output_of_values O, detail::per_channel Mean, detail::per_channel Deviation>
  requires detail::numeric<detail::value_of<O>>
constexpr auto normalized(const O& values, Mean mean, Deviation deviation) {
  using real = detail::real_for<detail::value_of<O>, typename O::element_type>;
  using step = detail::normalize_step<detail::steps_of<O>, real, Mean, Deviation>;
  using T = std::conditional_t<detail::any_float<typename O::element_type>, typename O::element_type, real>;
  const auto open = detail::opened(values);
  return detail::with_steps<T>(open, step{open.steps, std::move(mean), std::move(deviation)});
}

/// `x / scale` rounded half to even, plus `zero_point`, and saturated. The pad value is quantized too, so by default
/// padding is the zero point. NaN is an error.
template <class T, detail::output_of_values O>
  requires(std::same_as<T, std::int8_t> || std::same_as<T, std::uint8_t>) && detail::numeric<detail::value_of<O>>
constexpr auto quantized(const O& values, quantize_options options) {
  const auto open = detail::opened(values);
  return detail::with_steps<T>(open, detail::quantize_step<detail::steps_of<O>, T>{open.steps, options});
}

/// `function(x)` or `function(x, channel)` of each element. It may be called more than once for an element, and must
/// not throw. The output's elements are `T`, checked; by default, what it returns.
template <class T = void, detail::output_of_values O, std::copy_constructible Function>
  requires std::invocable<const Function&, detail::value_of<O>> ||
           std::invocable<const Function&, detail::value_of<O>, std::size_t>
constexpr auto transformed(const O& values, Function function) {
  using step =
      detail::function_step<detail::steps_of<O>, Function, !std::invocable<const Function&, detail::value_of<O>>>;
  using made = std::invoke_result_t<const step&, detail::element_of<detail::values_of<O>>, detail::element_place>;
  const auto open = detail::opened(values);
  return detail::with_steps<std::conditional_t<std::is_void_v<T>, made, T>>(open,
                                                                            step{open.steps, std::move(function)});
}

/// Turns indices into a row's own items into indices into the whole batch's, as the edges of graphs need. `counter` is
/// the ragged field of those items, or an integer field that counts them. An index that the row lacks is an error.
template <detail::output_of_values O, detail::any_field Counter>
  requires std::integral<detail::value_of<O>> && std::is_void_v<typename detail::steps_of<O>::counted_by>
constexpr auto raised(const O& indices, Counter /*counter*/) {
  return detail::raise_by<Counter, Counter>(indices);
}

/// The same for edges between two kinds of node, such as users and items: a counter for each end.
template <detail::output_of_values O, detail::any_field Source, detail::any_field Target>
  requires std::integral<detail::value_of<O>> && std::is_void_v<typename detail::steps_of<O>::counted_by>
constexpr auto raised(const O& edges, Source /*sources*/, Target /*targets*/) {
  static_assert(detail::about < detail::channels_of<typename detail::values_of<O>::kind> == 2, typename O::field::key >,
                "unjag: two counters need edges with two ends, such as ragged<std::int64_t, 2>");
  return detail::raise_by<detail::both_ends<Source, Target>, Source, Target>(edges);
}

}  // namespace unjag
