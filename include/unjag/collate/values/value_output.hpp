// A field's values with three separate choices: their extents, the order of their axes, and what is done to each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "../../kernel/copy.hpp"
#include "../../source/aligned.hpp"
#include "../forms/arguments.hpp"
#include "../forms/checks.hpp"
#include "frames.hpp"
#include "graphs.hpp"

namespace unjag::detail {

/// What a step may know of an element, besides its value.
struct element_place {
  std::size_t channel = 0;
  graph_place graph{};  ///< as `counted_by` counts
};

/// The start of a chain of transforms, which changes nothing. Each transform derives from the chain before it, and
/// overrides only what it changes.
struct unchanged {
  static constexpr bool by_channel = false;  ///< it tells channels apart
  static constexpr bool changes_padding = false;
  static constexpr bool starts_with_floats = false;  ///< it gives the same for an element and for an equal float
  using counted_by = void;

  /// Whether it may refuse such an element.
  template <class In>
  static constexpr bool may_refuse(std::size_t /*channels*/) {
    return false;
  }

  template <class In>
  UNJAG_INLINE constexpr In operator()(In value, element_place /*at*/) const {
    return value;
  }
  /// A value that is NaN whenever the result is, but is cheaper to compute. Checks look at it instead.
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

  static constexpr bool accepts_pad(auto /*value*/, std::size_t /*channel*/) { return true; }

  /// What becomes of the zero that pads by default.
  template <class T>
  static constexpr T padding(T value) {
    return value;
  }
};

/// A function of the channels from `first` on.
template <class Function>
struct from_channel : Function {
  std::size_t first;

  UNJAG_INLINE auto operator()(auto value, std::size_t channel) const {
    return Function::operator()(value, first + channel);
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

  template <bool ByChannel, class T, class In, class Function, class = this_build>
  static void write(T* out, frame_layout to, std::size_t frame, const kernel::strided_frames<In>& from,
                    const Function& function) {
    kernel::in_dense_pieces(from, [&](std::size_t done, std::size_t channel, kernel::frames<In> piece) {
      write<ByChannel>(out + channel, to, frame + done, piece, from_channel<Function>{function, channel});
    });
  }

  static constexpr std::size_t first_cell(frame_layout to, std::size_t frame) { return frame * to.channels; }
  static constexpr std::size_t cells_per_frame(frame_layout to) { return to.channels; }
  static constexpr std::size_t channel_step(frame_layout /*to*/) { return 1; }

  template <bool ByChannel, class = this_build>
  static void pad(auto out, frame_layout to, consecutive frames, const auto& value) {
    const auto first = out + frames.first * to.channels;
    if (!ByChannel) return kernel::fill(first, value(0), frames.count * to.channels);
    for (std::size_t channel = 0; channel < to.channels; ++channel) first[channel] = value(channel);
    for (std::size_t i = to.channels; i < frames.count * to.channels; ++i) first[i] = first[i - to.channels];
  }
};

/// `Order::write` for a destination with strides. Frames whose cells are adjacent there still go through the kernels.
template <class Order, bool ByChannel, class T, class Frames>
void write_in_strides(strided_pointer<T> out, frame_layout to, std::size_t frame, const Frames& from,
                      const auto& function) {
  const std::size_t each = Order::cells_per_frame(to);
  const std::size_t step = Order::channel_step(to);
  for (std::size_t done = 0; done != from.count;) {
    const auto cells = out + Order::first_cell(to, frame + done);
    Frames some = from;
    some.first = from.at(done, 0);
    some.count = cells.adjacent((from.count - done) * each) / each;
    const std::ptrdiff_t plane = to.channels == 1 ? 1 : &cells[step] - &cells[0];
    if (some.count * each > 1 && plane > 0) {
      Order::template write<ByChannel>(&*cells, {to.channels, static_cast<std::size_t>(plane), to.breadth}, 0, some,
                                       function);
      done += some.count;
    } else {
      for (std::size_t channel = 0; channel < to.channels; ++channel)
        cells[channel * step] = function(*from.at(done, channel), channel);
      ++done;
    }
  }
}

template <class Plain>
using values_of = decltype(first_of(fields_read<Plain>()));

/// It comes from `with_range`, whose checks a wrapper must keep.
template <class Plain>
concept states_range = requires(const Plain& one) { one.check_range(); };

/// `Plain` is a padded, flat or stacked output, which gives the name, the rule for the width and the pad value.
template <class Plain, class T = typename Plain::element_type, class Steps = unchanged, class Order = channels_last>
struct value_output : Plain {
  using from = values_of<Plain>;
  using kind = typename from::kind;
  using element_type = T;
  static constexpr per written = per::tensor;
  static constexpr bool splits = std::is_void_v<typename Steps::counted_by>;
  using reads = decltype(field_list<from>{} | counters_in<typename Steps::counted_by>);
  /// The channels, if they aren't in the type.
  static constexpr bool counts = channels_of<kind> == std::dynamic_extent;

  static_assert(about<(!image_kind<kind> || pads<Plain>), typename from::key>, "unjag: an image can only be padded");

  Steps steps;
  size_option extent;

  static constexpr auto shape(const auto& layout) {
    if constexpr (image_kind<kind>) {
      return Order::template arrange<1>(
          std::array{layout.rows, layout.width, layout.breadth, frames_in(layout).channels});
    } else {
      auto plain = Plain::shape(layout);
      if constexpr (counts) plain.back() = layout.own;
      constexpr std::size_t line_rank = row_rank<kind>;  // of a row, or of one list of a nested row
      return Order::template arrange<decltype(plain){}.size() - line_rank>(plain);
    }
  }

  constexpr status check_options(const auto& /*outputs*/) const {
    if constexpr (states_range<Plain>) {
      UNJAG_TRY(Plain::check_range());
    }
    if (!positive_if_stated(extent)) return bad_option("an extent must be at least 1");
    if (image_kind<kind> && counts && !extent.stated())
      return bad_option("state the image's channels, in its kind or by with_extent");
    return this->pad.valid() ? status() : bad_option("the pad value doesn't fit the element type");
  }

  /// `seen` is one more than the channels of the rows before, if any had an item.
  status measure_row([[maybe_unused]] const auto& rows, [[maybe_unused]] std::size_t row,
                     [[maybe_unused]] std::size_t& seen) const {
    status outcome;
    if constexpr (states_range<Plain>) outcome = Plain::validate_range(rows, row);
    if constexpr (run_time_kind<kind>) {
      for_each_last_extent(column_of(rows, from{})[row], [&](std::size_t found) {
        if (counts && seen == 0) seen = found + 1;
        if (outcome) outcome = validate_extent(found, counts ? own_extent({}, seen) : channels_of<kind>).at(from::name);
      });
    }
    return outcome;
  }

  [[nodiscard]] constexpr std::size_t own_extent(const extents& /*axis*/, std::size_t seen) const {
    return extent.value_or(larger<std::size_t>(seen, 1) - 1);
  }

  status validate(const auto& job) const {
    const std::size_t channels = frames_in(job.layout).channels;
    UNJAG_TRY(steps.validate(channels));
    for (std::size_t channel = 0; this->pad.stated() && channel < channels; ++channel) {
      UNJAG_TRY(validate_pad(channel));
    }
    status outcome = graphs_of(job).validate();
    if constexpr (!std::same_as<Steps, unchanged> || !widens_to<output, T>) {
      if (!outcome || (widens_to<output, T> && !steps.template may_refuse<input>(channels))) return outcome;
      const auto check = [&](const frame_place& at, const auto& given, auto graph) {
        if (outcome) outcome = validate_frames(given, graph).at(from::name, at.source_row);
      };
      visit(job, check, ignore_all{});
    }
    return outcome;
  }

  template <class Pointer>
  void write(const auto& job, Pointer out) const {
    const frame_layout to = frames_in(job.layout);
    const auto padding = [&](std::size_t channel) {
      return transforms_pad() ? cast_to<T>(steps.padded(cast_to<input>(*this->pad), channel))
                              : cast_to<T>(steps.padding(*this->pad));
    };
    const auto on_frames = [&](const frame_place& at, const auto& given, [[maybe_unused]] auto graph) {
      if constexpr (std::same_as<Steps, unchanged> && std::same_as<Order, channels_last> &&
                    !requires { given.frame_stride; }) {
        kernel::copy(out + at.first * to.channels, given.first, given.count * to.channels);
      } else if constexpr (is_strided_pointer<Pointer>) {
        write_in_strides<Order, Steps::by_channel>(out, to, at.first, given, converter<decltype(graph)>{steps, graph});
      } else {
        Order::template write<Steps::by_channel>(out, to, at.first, given, converter<decltype(graph)>{steps, graph});
      }
    };
    visit(job, on_frames, [&](std::size_t first, std::size_t count) {
      if (count != 0) Order::template pad<Steps::by_channel>(out, to, {first, count}, padding);
    });
  }

 protected:
  using input = element_of<from>;
  using output = std::invoke_result_t<const Steps&, input, element_place>;

  static constexpr frame_layout frames_in(const auto& layout) {
    const std::size_t breadth = image_kind<kind> ? layout.breadth
                                : counts         ? 1
                                                 : leaf_of<kind>::stride / channels_of<kind>;
    return {counts ? layout.own : channels_of<kind>, breadth * (fixed_kind<kind> ? 1 : layout.width), breadth};
  }

  void walk_frames(const auto& job, auto on_frames, auto on_padding) const {
    if constexpr (image_kind<kind>) {
      for_each_pixel<from>(job, frames_in(job.layout), this->centered, on_frames, on_padding);
    } else {
      for_each_frame<from>(job, frames_in(job.layout), on_frames, on_padding);
    }
  }

 private:
  template <class Graph>
  struct converter {
    static constexpr bool takes_floats = Steps::starts_with_floats && widens_to<input, float>;

    // Given a copy of a short array of channels, GCC warns of loops that only more channels would reach.
    std::conditional_t<Steps::by_channel, const Steps&, local_copy<Steps>> steps;
    Graph graph;

    UNJAG_INLINE T operator()(auto value, std::size_t channel) const {
      return cast_to<T>(steps(value, {channel, graph_at(graph, channel)}));
    }
  };

  [[nodiscard]] constexpr bool transforms_pad() const { return Steps::changes_padding && this->pad.stated(); }

  constexpr status validate_pad(std::size_t channel) const {
    if constexpr (Steps::changes_padding) {
      if (fits<input>(*this->pad) && steps.accepts_pad(cast_to<input>(*this->pad), channel) &&
          fits<T>(steps.padded(cast_to<input>(*this->pad), channel)))
        return {};
    } else if (steps.accepts_pad(*this->pad, channel)) {
      return {};
    }
    return bad_option("the pad value must fit the field's element type, and the output's once it is transformed");
  }

  template <class Job>
  static auto graphs_of(const Job& job) {
    return graph_cursor<Job, from, typename Steps::counted_by>(job);
  }

  void visit(const auto& job, auto on_frames, auto on_padding) const {
    auto graphs = graphs_of(job);
    const auto enter = [&](const frame_place& at, const auto& given) {
      if (given.count != 0) on_frames(at, given, graphs.at(at.line, at.document));
    };
    walk_frames(job, enter, on_padding);
  }

  template <class = this_build>
  [[nodiscard]] status validate_frames(const kernel::strided_frames<input>& given, auto graph) const {
    status outcome;
    kernel::in_dense_pieces(given, [&](std::size_t /*frame*/, std::size_t channel, kernel::frames<input> piece) {
      if (outcome) outcome = validate_frames(piece, graph, channel);
    });
    return outcome;
  }

  /// The channels count from `first`, which costs dense rows nothing.
  template <class First = std::integral_constant<std::size_t, 0>, class = this_build>
  [[nodiscard]] status validate_frames(kernel::frames<input> given, auto graph, First first = {}) const {
    const auto passes = [this, graph, first](input value, std::size_t channel) UNJAG_INLINE_LAMBDA {
      const element_place at{first + channel, graph_at(graph, first + channel)};
      return steps.accepts(value, at) && fits<T>(steps(value, at));
    };
    if (!Steps::by_channel) given = {given.first, 1, given.count * given.channels};
    if (kernel::all_pass(given, passes)) return {};
    for (std::size_t i = 0; i < given.count * given.channels; ++i) {
      const std::size_t channel = first + i % given.channels;
      const element_place row{channel, graph_at(graph, channel)};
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
