// Collation in two steps: `measure` finds every error and size, and then `write` fills memory. Every destination goes
// through both.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../../core/executor.hpp"
#include "overlap.hpp"
#include "write.hpp"

namespace unjag::detail {

/// What a destination may ask for. These are the usual answers: every output, at the collator's own sizes.
struct no_constraints {
  static constexpr bool wants_all = true;
  static constexpr bool adds_rows = false;
  static constexpr std::uint64_t strided = 0;                    ///< as in `write_mode`
  static constexpr kernel::path path = kernel::path::automatic;  ///< or whichever the build forces

  static constexpr bool wants(std::size_t /*section*/) { return true; }
  /// The size of the batch axis, given the collator's own.
  static constexpr std::size_t rows(std::size_t own) { return own; }
  /// Replaces widths. False if the rows then don't fit.
  static constexpr bool impose(const auto& /*layouts*/) { return true; }
};

inline namespace UNJAG_DETAIL_BUILD {

/// The least bytes of a batch that an executor's task is given. Fewer aren't worth waking a thread for.
inline constexpr std::size_t task_bytes = std::size_t{256} << 10U;
inline constexpr std::size_t most_shares = 16;

template <class Constraints, class D, class... Outputs>
class engine {
 public:
  using design = blueprint<Outputs...>;
  static constexpr bool adds_rows = design::grows_batch || Constraints::adds_rows;
  static constexpr std::uint64_t strided = Constraints::strided;

  UNJAG_INLINE engine(const prepared<Outputs...>& plan, const D& rows, Constraints constraints = {})
      : plan_(plan), work_(plan, rows), constraints_(constraints) {}

  [[nodiscard]] UNJAG_INLINE bool wants(std::size_t section) const { return constraints_.wants(section); }
  [[nodiscard]] UNJAG_INLINE const auto& sizes() const { return work_.sizes; }
  [[nodiscard]] UNJAG_INLINE const D& rows() const { return work_.rows; }

  /// Fills in a new `shape`. The destination will be within `destination`. See `measure_loop` for `Exact`.
  template <bool Exact = false, class Memory = exclusive_range>
  UNJAG_INLINE status measure(batch_shape<Outputs...>& shape, Memory destination = {}) {
    UNJAG_TRY(work_.sizes.problem());
    UNJAG_TRY(validate_size(rows()));
    const std::size_t given = rows().size();
    const std::size_t size = constraints_.rows(work_.sizes.batch_size(given));
    if constexpr (adds_rows) {
      UNJAG_TRY(validate_batch_size(given, size));
    }

    status outcome;
    measure_loop<Exact, Constraints, Memory, D, Outputs...> loop(plan_.outputs, work_, constraints_, destination,
                                                                 outcome);
    UNJAG_TRY(loop.add({0, given}));
    auto& shapes = batch_access::layouts(shape);
    loop.report(shapes);
    note_progress(end_, given, shapes, loop.counts());
    near_destination_ = loop.near_destination() || numbering_of(rows()).reads(destination);

    shapes.back().rows = size;
    if (!work_.sizes.choose_widths(shapes) || !constraints_.impose(shapes))
      return too_long(shapes, std::make_index_sequence<design::no_axis + 1>{});
    if constexpr (adds_rows) count_added_rows(shapes, size - given, typename design::leaders{});
    UNJAG_TRY(count_bytes(shape));
    const auto& all = grown_to<adds_rows>(rows(), size);
    return ((!constraints_.wants(design::template section_of<Outputs>) || validate<Outputs>(all, shape, outcome)) &&
            ...)
               ? status()
               : outcome;
  }

  /// Checks that no row is read from `memory`, which lies within the destination that `measure` was given.
  UNJAG_INLINE status validate_apart(address_range memory) const {
    return near_destination_ ? detail::validate_apart(rows(), typename design::inputs{}, memory) : status();
  }

  /// Copies `shape` to `placed`, and writes. It fails only if a user's function gave something else the second time.
  template <tracing Traces, class History, class... Executor>
  UNJAG_INLINE status write(const batch_shape<Outputs...>& shape, batch_layouts<Outputs...>& placed,
                            void* const* sections, History& history, Executor&... run) const {
    constexpr write_mode mode{Traces, History::remembers, Constraints::wants_all, Constraints::strided};
    batch_access::copy_layouts(shape, placed);
    const target<Outputs...> to{
        {plan_, sections}, placed, history.begin(plan_.outputs, shape, sections), history.lines()};
    // First, so that an output's own `write` finds the added rows filled in too.
    if constexpr (adds_rows || design::grows_flat_axes) write_loop<mode, D, Outputs...>::finish(rows(), to, end_);
    token_counts unmeasured{};
    if (!write_shares<mode>(to, shape.bytes(), unmeasured, run...)) [[unlikely]]
      return rows_changed();
    write_wholes<mode, false>(to, {}, shape.size());
    count_unmeasured(batch_access::layouts(placed), unmeasured, typename design::leaders{});
    return {};
  }

 private:
  using layouts = std::array<extents, design::no_axis + 1>;
  using token_counts = std::array<std::uint64_t, design::no_axis>;

  // Measuring

  /// The error path is given copies. Passing the sizes by address would keep them in memory on the usual path too.
  template <std::size_t... Axis>
  UNJAG_INLINE error too_long(const layouts& shapes, std::index_sequence<Axis...> /*axes*/) const {
    return decltype(work_)(work_).too_long({layout_from<form::flat>(shapes[Axis])...});
  }

  UNJAG_INLINE static void note_progress(progress<design>& made, std::size_t row, const layouts& shapes,
                                         const typename design::counts& counts) {
    made.row = row;
    made.counts = counts;
    UNJAG_UNROLL
    for (std::size_t axis = 0; axis != design::no_axis; ++axis) {
      made.axes[axis].cell = static_cast<std::size_t>(shapes[axis].tokens) + shapes[axis].gaps;
      made.axes[axis].document = shapes[axis].documents;
      made.axes[axis].piece = shapes[axis].pieces;
    }
  }

  template <class... F>
  UNJAG_INLINE static void count_added_rows([[maybe_unused]] layouts& shapes, [[maybe_unused]] std::size_t added,
                                            field_list<F...> /*leaders*/) {
    [[maybe_unused]] const auto count = [added](extents& own, bool nested, bool structured) {
      own.documents = saturating_add(own.documents, saturating_multiply(added, nested ? own.lists : 1));
      own.pieces = saturating_add(own.pieces, structured ? added : 0);
    };
    (count(shapes[design::template axis_along<F>()], nested_token_kind<typename F::kind>,
           structured_column<column_in<D, F>>),
     ...);
  }

  template <class... F>
  UNJAG_INLINE static void count_unmeasured([[maybe_unused]] layouts& shapes,
                                            [[maybe_unused]] const token_counts& tokens, field_list<F...> /*leaders*/) {
    ((may_skip_measuring<design, D, F>
          ? void(shapes[design::template axis_along<F>()].tokens = tokens[design::template axis_along<F>()])
          : void()),
     ...);
  }

  UNJAG_INLINE status count_bytes(batch_shape<Outputs...>& shape) const {
    auto& bytes = batch_access::sizes(shape);
    ((bytes[design::template section_of<Outputs>] = tensor_bytes<Outputs>(shape)), ...);
    count_trace_bytes(shape, std::make_index_sequence<design::no_axis>{});
    bytes.back() = saturating_multiply(shape.size(), sizeof(std::size_t));
    std::size_t total = 0;
    UNJAG_UNROLL
    for (const std::size_t one : bytes) total = saturating_add(total, aligned_bytes(smaller(one, largest_size)));
    if (total > largest_size) return overflow_in({bytes[design::template section_of<Outputs>]...});
    batch_access::storage(shape) = total;
    return {};
  }

  template <std::size_t... Axis>
  UNJAG_INLINE static void count_trace_bytes([[maybe_unused]] batch_shape<Outputs...>& shape,
                                             std::index_sequence<Axis...> /*axes*/) {
    ((batch_access::sizes(shape)[sizeof...(Outputs) + Axis] =
          trace::bytes(layout_from<design::forms[Axis]>(batch_access::layouts(shape)[Axis]))),
     ...);
  }

  template <class O>
  UNJAG_INLINE std::size_t tensor_bytes(batch_shape<Outputs...>& shape) const {
    const extents& axis = batch_access::layouts(shape)[design::template axis_of<O>()];
    [[maybe_unused]] const O& one = output_in<O>(plan_.outputs);
    if constexpr (sizes_itself<O>) {
      batch_access::own_extent<O>(shape) = one.own_extent(axis, end_.counts[design::template count_index<O>]);
    } else if constexpr (keeps_count<O>) {
      batch_access::own_extent<O>(shape) = end_.counts[design::template count_index<O>];
    }
    if constexpr (shapes_itself<O>)
      batch_access::own_shape<O>(shape) =
          one.shape(layout_from<design::template form_of<O>>(axis, batch_access::own_extent<O>(shape)));
    // With no rows, an impossible width would go unnoticed.
    if (axis.width > largest_size) return overflowed;
    const std::size_t text = holds_text<O> ? batch_access::own_extent<O>(shape) : 0;
    return saturating_add(
        saturating_multiply(element_count(shape.shape(field_of<O>{})), sizeof(typename O::element_type)), text);
  }

  UNJAG_COLD static error overflow_in(std::array<std::size_t, sizeof...(Outputs)> bytes) {
    constexpr std::array<std::string_view, sizeof...(Outputs)> names{Outputs::field::name...};
    for (std::size_t section = 0; section < names.size(); ++section) {
      if (bytes[section] > largest_size) return size_overflow().at(names[section]);
    }
    return size_overflow();
  }

  template <class O>
  using job_for = job<std::remove_cvref_t<decltype(grown_to<adds_rows>(std::declval<const D&>(), 0))>,
                      design::template form_of<O>, design::nested[design::template axis_of<O>()], siblings<Outputs...>>;

  template <class O>
  UNJAG_INLINE job_for<O> job_of(const auto& all, const batch_layouts<Outputs...>& shape, consecutive some,
                                 axis_cursor start, siblings<Outputs...> batch) const {
    return {all,
            batch_access::layouts(shape)[design::template axis_of<O>()],
            batch_access::own_extent<O>(shape),
            design::template count_in<O>(end_.counts),
            some,
            start,
            batch};
  }

  template <class O>
  UNJAG_INLINE bool validate([[maybe_unused]] const auto& all, [[maybe_unused]] const batch_shape<Outputs...>& shape,
                             [[maybe_unused]] status& outcome) const {
    if constexpr (names_validate<O> || requires(O& one, job_for<O>& work) { one.validate(work); }) {
      static_assert(about<validates<O, job_for<O>>, typename O::field::key>,
                    "unjag: an output's validate must be `status validate(const auto& job) const`");
    }
    if constexpr (validates<O, job_for<O>>) {
      const status step = output_in<O>(plan_.outputs).validate(job_of<O>(all, shape, {0, end_.row}, {}, {plan_}));
      if (!step) outcome = step.error().at(O::field::name);
      return step.ok();
    }
    return true;
  }

  // Writing

  template <write_mode Mode>
  UNJAG_INLINE bool write_share(const target<Outputs...>& to, const progress<design>& first,
                                const progress<design>& last, token_counts& unmeasured) const {
    using kernel::path;
    constexpr path forced = Constraints::path == path::automatic ? path::UNJAG_KERNEL : Constraints::path;
    constexpr bool users = (calls_user<Outputs> || ...) || reads_through_user<D>(typename design::inputs{});
    constexpr path widest = !for_speed || (!optimised && forced == path::automatic) ? path::scalar
                            : !design::gains_from_wide_vectors                      ? path::portable
                            : users                                                 ? kernel::widest_for_users
                                                                                    : path::avx512;
    using loop = write_loop<Mode, D, Outputs...>;
    if (!kernel::dispatch<forced, loop, widest>(rows(), to, first, last, unmeasured.data())) return false;
    write_wholes<Mode, true>(to, first, last.row == end_.row ? to.shape.size() : last.row);
    return true;
  }

  template <write_mode Mode>
  UNJAG_INLINE bool write_shares(const target<Outputs...>& to, std::size_t /*bytes*/, token_counts& unmeasured) const {
    return write_share<Mode>(to, {}, end_, unmeasured);
  }

  /// Where each share starts is found by measuring the rows again.
  template <write_mode Mode, class Executor>
  bool write_shares(const target<Outputs...>& to, std::size_t bytes, token_counts& unmeasured, Executor& run) const {
    const std::size_t shares = smaller(smaller(bytes / task_bytes, most_shares), end_.row);
    if (shares < 2 || design::goes_by_list) return write_shares<Mode>(to, bytes, unmeasured);

    std::array<progress<design>, most_shares + 1> starts{};
    status failure;
    measure_loop<false, Constraints, exclusive_range, D, Outputs...> again(plan_.outputs, work_, constraints_, {},
                                                                           failure);
    for (std::size_t share = 1; share <= shares; ++share) {
      const std::size_t row = end_.row / shares * share + smaller(share, end_.row % shares);
      if (!again.add({starts[share - 1].row, row - starts[share - 1].row})) return false;
      layouts so_far{};
      again.report(so_far);
      note_progress(starts[share], row, so_far, again.counts());
    }
    if (starts[shares] != end_) return false;

    struct outcome {
      bool sound = false;
      token_counts unmeasured{};
    };
    std::array<outcome, most_shares> outcomes{};
    const auto work = [&](std::size_t share) {
      outcomes[share].sound = write_share<Mode>(to, starts[share], starts[share + 1], outcomes[share].unmeasured);
    };
    run(shares, task(work));
    for (std::size_t share = 0; share < shares; ++share) {
      if (!outcomes[share].sound) return false;
      for (std::size_t axis = 0; axis != design::no_axis; ++axis) unmeasured[axis] += outcomes[share].unmeasured[axis];
    }
    return true;
  }

  /// The `write` of the outputs that split, or of those that don't, for the rows from `first` up to `end`.
  template <write_mode Mode, bool Splits>
  UNJAG_INLINE void write_wholes(const target<Outputs...>& to, const progress<design>& first, std::size_t end) const {
    const auto& all = grown_to<adds_rows>(rows(), to.shape.size());
    (write_whole<Mode, Outputs, Splits>(all, to, first, end), ...);
  }

  template <write_mode Mode, class O, bool Splits>
  UNJAG_INLINE void write_whole([[maybe_unused]] const auto& all, [[maybe_unused]] const target<Outputs...>& to,
                                [[maybe_unused]] const progress<design>& first,
                                [[maybe_unused]] std::size_t end) const {
    static_assert(about<(written_per<O> != per::tensor || writes<O, job_for<O>>), typename O::field::key>,
                  "unjag: an output needs `void write(const auto& job, element_type* out) const`");
    if constexpr (writes<O, job_for<O>> && splittable<O> == Splits) {
      if (!constraints_.wants(design::template section_of<O>)) return;
      axis_cursor start;
      if constexpr (design::template form_of<O> == form::flat) start = first.axes[design::template axis_of<O>()];
      output_in<O>(plan_.outputs)
          .write(job_of<O>(all, to.shape, {first.row, end - first.row}, start, to), pointer_to<Mode, O>(to));
    }
  }

  const prepared<Outputs...>& plan_;
  measurer<D, Outputs...> work_;
  Constraints constraints_;
  progress<design> end_;
  bool near_destination_ = true;
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
