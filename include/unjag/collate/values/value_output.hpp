// A field's values with three separate choices: their extents, the order of their axes, and what is done to each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "../../source/aligned.hpp"
#include "../output.hpp"
#include "frames.hpp"

namespace unjag::detail {

/// What a step may know of an element, besides its value.
struct element_place {
  std::size_t channel = 0;
  std::int64_t before = 0;  ///< what `counted_by` counts in the rows before
  std::int64_t count = 0;   ///< and in this one
};

/// The first *step*. Every other derives from the one before it, and hides only what it changes.
struct unchanged {
  static constexpr bool by_channel = false;  ///< it tells channels apart
  static constexpr bool changes_padding = false;
  using counted_by = field_list<>;

  /// Whether it may refuse such an element.
  template <class In>
  static constexpr bool guards = false;

  template <class In>
  UNJAG_INLINE constexpr In operator()(In value, element_place /*at*/) const {
    return value;
  }
  /// A value that is NaN if the result is, for less work.
  template <class In>
  UNJAG_INLINE static constexpr In witness(In value, element_place /*at*/) {
    return value;
  }
  UNJAG_INLINE static constexpr bool accepts(auto /*value*/, element_place /*at*/) { return true; }
  /// The reason why `accepts` is false.
  static constexpr status refusal(auto /*value*/, element_place /*at*/) { return {}; }
  static constexpr status validate(std::size_t /*channels*/) { return {}; }
  /// What becomes of a stated pad value.
  template <class In>
  static constexpr In padded(In value, std::size_t /*channel*/) {
    return value;
  }

  /// And of the zero that pads by default.
  template <class T>
  static constexpr T padding(T value) {
    return value;
  }
};

/// The axis order of the rows themselves.
struct channels_last {
  template <std::size_t Leading, class Shape>
  static constexpr Shape arrange(Shape shape) {
    return shape;
  }

  template <bool ByChannel, class T, class In, class Function, class = this_build>
  static void write(T* out, frame_layout to, std::size_t frame, kernel::frames<In> from, const Function& function) {
    if (!ByChannel) from = {from.first, 1, from.count * from.channels};
    kernel::write_frames(out + frame * to.channels, from, function);
  }

  template <bool ByChannel, class T, class = this_build>
  static void pad(T* out, frame_layout to, consecutive frames, const auto& value) {
    T* const first = out + frames.first * to.channels;
    if (!ByChannel) return kernel::write(first, kernel::fill<T>{value(0)}, frames.count * to.channels);
    for (std::size_t channel = 0; channel < to.channels; ++channel) first[channel] = value(channel);
    for (std::size_t i = to.channels; i < frames.count * to.channels; ++i) first[i] = first[i - to.channels];
  }
};

template <class Plain>
using values_of = decltype(first_of(fields_read<Plain>()));

/// `Plain` is a padded, flat or stacked output, which gives the name, the rule for the width and the pad value.
template <class Plain, class T = typename Plain::element_type, class Steps = unchanged, class Order = channels_last>
struct value_output : Plain {
  using from = values_of<Plain>;
  using kind = typename from::kind;
  using element_type = T;
  using reads = decltype(field_list<from>{} | typename Steps::counted_by{});
  using painted = void;
  static constexpr bool splits = Steps::counted_by::size == 0;
  /// An image's width, or else the channels.
  static constexpr bool has_own_extent = run_time_kind<kind>;

  static_assert(about<(!image_kind<kind> || pads<Plain>), typename from::key>, "unjag: an image can only be padded");

  Steps steps;
  size_option extent;

  static constexpr auto shape(const auto& layout)
    requires(!image_kind<kind>)
  {
    auto plain = Plain::shape(layout);
    if constexpr (has_own_extent) plain.back() = layout.own;
    constexpr std::size_t line_rank = row_rank<kind>;  // of a row, or of one list of a nested row
    return Order::template arrange<decltype(plain){}.size() - line_rank>(plain);
  }

  [[nodiscard]] constexpr auto shape(const auto& layout) const
    requires image_kind<kind>
  {
    return Order::template arrange<1>(std::array{layout.rows, layout.width, layout.own, frames_in(layout).channels});
  }

  /// Checks the channels of every row.
  constexpr result<std::size_t> own_extent(const auto& job) const {
    constexpr bool in_type = channels_of<kind> != std::dynamic_extent;
    if (!positive_if_stated(extent)) return bad_option("an extent must be at least 1");
    if (image_kind<kind> && !in_type && !extent.stated())
      return bad_option("state the image's channels, in its kind or by with_extent");
    std::optional<std::size_t> channels;
    if (in_type || extent.stated()) channels = extent.value_or(channels_of<kind>);
    std::size_t widest = 0;
    const auto column = job.column(from{});
    for (std::size_t row = 0; row < job.rows.count; ++row) {
      if (job.source_row(row) == error::no_row) continue;
      status outcome;
      for_each_last_extent(column[row], [&](std::size_t found) {
        if (!channels) channels = found;
        if (outcome) outcome = validate_extent(found, *channels);
      });
      if constexpr (image_kind<kind>) {
        widest = larger(widest, column[row].shape()[1]);
        if (this->rule(widest) < widest)
          outcome = fault(errc::too_long, "%a pixels don't fit a width of %e", this->rule(widest), widest);
      }
      UNJAG_TRY(outcome.at(from::name, job.source_row(row)));
    }
    if constexpr (image_kind<kind>) return this->rule(widest);
    return channels.value_or(0);
  }

  status validate(const auto& job) const {
    UNJAG_TRY(steps.validate(frames_in(job.layout).channels));
    if (!plain_pad().valid()) return bad_option("the pad value doesn't fit the element type");
    for (std::size_t channel = 0; transforms_pad() && channel < frames_in(job.layout).channels; ++channel) {
      if (!fits<input>(*plain_pad()) || !fits<T>(steps.padded(cast_to<input>(*plain_pad()), channel)))
        return bad_option("the pad value must fit the field's element type, and the output's once it is transformed");
    }
    status outcome = validate_counts(job);
    if constexpr (Steps::template guards<input> || !widens_to<output, T>) {
      const auto check = [&](std::size_t row, std::size_t /*first*/, kernel::frames<input> given, element_place at) {
        if (outcome) outcome = validate_frames(given, at).at(from::name, row);
      };
      if (outcome) visit(job, check, ignore_all{});
    }
    return outcome;
  }

  void write(const auto& job, T* out) const {
    const frame_layout to = frames_in(job.layout);
    const auto padding = [&](std::size_t channel) {
      return transforms_pad() ? cast_to<T>(steps.padded(cast_to<input>(*plain_pad()), channel))
                              : cast_to<T>(steps.padding(*plain_pad()));
    };
    const auto on_frames = [&](std::size_t /*row*/, std::size_t first, kernel::frames<input> given, element_place at) {
      if constexpr (std::same_as<Steps, unchanged> && std::same_as<Order, channels_last>) {
        job.copy(out + first * to.channels, given.first, given.count * to.channels);
      } else if (given.count != 0) {
        Order::template write<Steps::by_channel>(out, to, first, given, converter{&steps, at});
      }
    };
    visit(job, on_frames, [&](std::size_t first, std::size_t count) {
      if (count != 0) Order::template pad<Steps::by_channel>(out, to, {first, count}, padding);
    });
  }

 protected:
  using input = element_of<from>;
  using output = std::invoke_result_t<const Steps&, input, element_place>;

  [[nodiscard]] constexpr frame_layout frames_in(const auto& layout) const {
    if constexpr (image_kind<kind>) {
      return {extent.value_or(channels_of<kind>), layout.width * layout.own, layout.own};
    } else {
      constexpr std::size_t breadth = has_own_extent ? 1 : leaf_of<kind>::stride / channels_of<kind>;
      return {has_own_extent ? layout.own : channels_of<kind>, breadth * (fixed_kind<kind> ? 1 : layout.width),
              breadth};
    }
  }

 private:
  struct converter {
    const Steps* steps;
    element_place row;

    UNJAG_INLINE T operator()(input value, std::size_t channel) const {
      return cast_to<T>((*steps)(value, {channel, row.before, row.count}));
    }
  };

  [[nodiscard]] constexpr option<typename Plain::element_type> plain_pad() const {
    if constexpr (fixed_kind<kind>) {
      return {};
    } else {
      return this->pad;
    }
  }

  [[nodiscard]] constexpr bool transforms_pad() const { return Steps::changes_padding && plain_pad().stated(); }

  static constexpr std::int64_t count_in([[maybe_unused]] const auto& job, [[maybe_unused]] std::size_t row) {
    if constexpr (Steps::counted_by::size == 0) {
      return 0;
    } else if constexpr (const auto counter = decltype(first_of(typename Steps::counted_by{})){};
                         scalar_kind<typename decltype(counter)::kind>) {
      return clamp_to_int64(job.column(counter)[row]);
    } else {
      return clamp_to_int64(row_length(job.column(counter), row));
    }
  }

  static constexpr status validate_counts(const auto& job) {
    std::int64_t room = highest<std::int64_t>;
    for (std::size_t row = 0; !splits && row < job.rows.count; ++row) {
      const std::int64_t count = count_in(job, row);
      if (count < 0 || count > room)
        return fault(errc::out_of_range, "%a can't be a count", 0, count).at({}, job.source_row(row));
      room -= count;
    }
    return {};
  }

  void visit(const auto& job, auto on_frames, auto on_padding) const {
    element_place at;
    std::size_t counted = 0;
    const auto enter = [&](std::size_t row, std::size_t line, std::size_t first, kernel::frames<input> given) {
      for (; !splits && counted <= line; ++counted) at = {0, at.before + at.count, count_in(job, counted)};
      on_frames(row, first, given, at);
    };
    for_each_frame<from>(job, frames_in(job.layout), enter, on_padding);
  }

  template <class = this_build>
  [[nodiscard]] status validate_frames(kernel::frames<input> given, element_place row) const {
    const auto passes = [this, row](input value, std::size_t channel) UNJAG_INLINE_LAMBDA {
      const element_place at{channel, row.before, row.count};
      return steps.accepts(value, at) && fits<T>(steps(value, at));
    };
    if (!Steps::by_channel) given = {given.first, 1, given.count * given.channels};
    if (kernel::all_pass(given, passes)) return {};
    for (std::size_t i = 0; i < given.count * given.channels; ++i) {
      row.channel = i % given.channels;
      UNJAG_TRY(steps.refusal(given.first[i], row));
      if (const output made = steps(given.first[i], row); !fits<T>(made)) return narrowing_fault<T>(made);
    }
    return {};
  }
};

/// Plain outputs have all their extents in their type.
template <class Plain>
constexpr auto with_any_extent(const Plain& plain) {
  if constexpr (run_time_kind<typename values_of<Plain>::kind>) {
    return value_output<Plain>{plain, {}, {}};
  } else {
    return plain;
  }
}

}  // namespace unjag::detail
