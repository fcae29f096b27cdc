// Collation in two steps: `measure` finds every error and size, then `write` fills memory and can't fail.
// Every destination goes through both.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../core/executor.hpp"
#include "sizer.hpp"

namespace unjag::detail {
inline namespace UNJAG_DETAIL_BUILD {

/// From this size a batch won't stay in the cache anyway, and stores that bypass it are faster.
inline constexpr std::size_t bypass_bytes = std::size_t{24} << 20U;

/// Less than this isn't worth waking a thread for.
inline constexpr std::size_t task_bytes = std::size_t{256} << 10U;

template <class D, class... Outputs>
using sizer_for = sizer<blueprint<Outputs...>::template width_groups<typename D::schema>, Outputs...>;

template <class D, class... Outputs>
class engine : public sizer_for<D, Outputs...> {
  using base = sizer_for<D, Outputs...>;

 public:
  using plan = blueprint<Outputs...>;
  using layouts = typename base::layouts;
  using addresses = std::array<void*, slot_count<Outputs...>>;

  UNJAG_INLINE constexpr engine(const typename plan::stored_outputs& outputs, const D& rows)
      : base(outputs), rows_(rows) {}

  /// Checks the options and the rows. It comes before the other members.
  UNJAG_INLINE constexpr status prepare() {
    UNJAG_TRY(this->agree_on_widths());
    return validate_fields(rows_, typename plan::inputs{});
  }

  /// Counts one more row into `shapes`, as far as its cost goes.
  UNJAG_INLINE constexpr void add_row(layouts& shapes, std::size_t row) const { add_row(shapes, rows_, row, axes{}); }

  /// The error for the first row that is longer than `shapes` is wide.
  [[nodiscard]] UNJAG_INLINE constexpr error too_long(const layouts& shapes) const {
    std::array<std::size_t, plan::no_axis + 1> widths{};
    UNJAG_UNROLL
    for (std::size_t axis = 0; axis < widths.size(); ++axis) widths[axis] = shapes[axis].width;
    return first_longer(rows_, widths);
  }

  /// Fills in a new `shape`.
  UNJAG_INLINE constexpr status measure(batch_shape<Outputs...>& shape) {
    UNJAG_TRY(prepare());
    layouts& shapes = batch_access::layouts(shape);
    count_rows(shapes, axes{});
    shapes.back().rows = rows_.size();
    if (!this->choose_widths(shapes)) return too_long(shapes);
    (count_extra_bytes<Outputs>(shape), ...);
    UNJAG_TRY(base::count_bytes(shape));
    status outcome;
    if ((validate_output<Outputs>(shape, outcome) && ...)) return {};
    return outcome;
  }

  /// `Traced` says that `write_traces` came first.
  template <bool Traced = false>
  UNJAG_INLINE void write(const batch_shape<Outputs...>& shape, const addresses& to) const {
    (write_output<Outputs, Traced>(shape, to, {0, rows_.size()}), ...);
    if (shape.bytes() >= bypass_bytes) kernel::finish_bypass();
  }

  template <bool Traced = false, class Executor>
  void write(const batch_shape<Outputs...>& shape, const addresses& to, Executor& run) const {
    const std::size_t tasks = smaller(smaller<std::size_t>(shape.bytes() / task_bytes, 16), rows_.size());
    if (tasks < 2) return write<Traced>(shape, to);
    const auto work = [&](std::size_t index) {
      const auto boundary = [&](std::size_t of) {
        return rows_.size() / tasks * of + smaller(of, rows_.size() % tasks);
      };
      const consecutive part{boundary(index), boundary(index + 1) - boundary(index)};
      ((splittable<Outputs> ? write_output<Outputs, Traced>(shape, to, part) : void()), ...);
      kernel::finish_bypass();
    };
    run(tasks, task(work));
    ((splittable<Outputs> ? void() : write_output<Outputs, Traced>(shape, to, {0, rows_.size()})), ...);
    kernel::finish_bypass();
  }

  /// Writes what the way back needs.
  UNJAG_INLINE void write_traces(const batch_shape<Outputs...>& shape, const addresses& to) const {
    write_traces(batch_access::layouts(shape), to, axes{});
    const auto& numbering = numbering_of(rows_);
    auto* __restrict const source_rows = static_cast<std::size_t*>(to.back());
    for (std::size_t row = 0, count = rows_.size(); row < count; ++row) source_rows[row] = numbering[row];
  }

  /// For rows that are all empty: gives each mask one live token.
  void keep_alive(const batch_shape<Outputs...>& shape, const addresses& to) const {
    const auto revive = [&]<class O>(const O& one) {
      const auto laid_out = base::template layout_of<O>(shape);
      const job work(rows_, laid_out, {0, rows_.size()});
      if constexpr (requires { one.keep_alive(work, tensor_of<O>(to)); }) one.keep_alive(work, tensor_of<O>(to));
    };
    (revive(this->template output<Outputs>()), ...);
  }

 private:
  using axes = typename plan::axes;

  template <class... A>
  UNJAG_INLINE static constexpr void add_row(layouts& shapes, [[maybe_unused]] const D& rows,
                                             [[maybe_unused]] std::size_t row, field_list<A...> /*axes*/) {
    (shapes[base::template index_of<A>].add_lengths(column_of(rows, typename A::along{}), row), ...);
    ++shapes.back().rows;
  }

  template <class... A>
  UNJAG_INLINE constexpr void count_rows([[maybe_unused]] layouts& shapes, field_list<A...> /*axes*/) const {
    (tally_rows(shapes[base::template index_of<A>], lend(column_of(rows_, typename A::along{})), rows_.size()), ...);
    for (extents& one : shapes) one.identified |= one.pieces != 0 && numbering_of(rows_).branches();
  }

  template <class... A>
  UNJAG_INLINE void write_traces([[maybe_unused]] const layouts& shapes, [[maybe_unused]] const addresses& to,
                                 field_list<A...> /*axes*/) const {
    (trace::write(to[base::template trace_slot<A>],
                  job(rows_, base::template layout_at<base::template index_of<A>>(shapes), {0, rows_.size()}),
                  typename A::along{}),
     ...);
  }

  UNJAG_COLD static constexpr error first_longer(const D& rows, std::array<std::size_t, plan::no_axis + 1> widths) {
    for (std::size_t row = 0;; ++row) {
      layouts alone{};
      add_row(alone, rows, row, axes{});
      for (std::size_t axis = 0; axis != plan::no_axis; ++axis) {
        if (plan::forms[axis] == form::flat || alone[axis].longest <= widths[axis]) continue;
        return fault(errc::too_long, "%a tokens don't fit a width of %e; truncate, window or drop such rows",
                     widths[axis], alone[axis].longest)
            .at(base::axis_names[axis], rows.source_row(row));
      }
    }
  }

  template <class O>
  using job_for = job<D, plan::forms[plan::template axis_of<O>()]>;

  template <class O>
  UNJAG_INLINE static auto* tensor_of(const addresses& to) {
    return static_cast<typename O::element_type*>(to[base::template slot_of<O>]);
  }

  template <class O>
  UNJAG_INLINE constexpr void count_extra_bytes([[maybe_unused]] batch_shape<Outputs...>& shape) const {
    if constexpr (requires(const job_for<O>& work) { O::extra_bytes(work); }) {
      batch_access::per_slot(shape)[base::template slot_of<O>] =
          O::extra_bytes(job(rows_, base::template layout_of<O>(shape), {0, rows_.size()}));
    }
  }

  template <class O>
  UNJAG_INLINE constexpr bool validate_output([[maybe_unused]] const batch_shape<Outputs...>& shape,
                                              [[maybe_unused]] status& outcome) const {
    if constexpr (names_validate<O> || requires(O& one, job_for<O>& work) { one.validate(work); }) {
      static_assert(about<validates<O, job_for<O>>, typename O::field::key>,
                    "unjag: an output's validate must be `status validate(const auto& job) const`");
    }
    if constexpr (validates<O, job_for<O>>) {
      const status step =
          this->template output<O>().validate(job(rows_, base::template layout_of<O>(shape), {0, rows_.size()}));
      if (!step) outcome = step.error().at(O::field::name);
      return static_cast<bool>(step);
    }
    return true;
  }

  template <class O, bool Traced>
  UNJAG_INLINE static auto lengths_for([[maybe_unused]] const addresses& to) {
    if constexpr (Traced && follows_field<O>) {
      using A = field_in<axes, axis<along_of<O>>>;
      if constexpr (!structured_column<column_in<D, typename A::along>>) {
        return noted_lengths{static_cast<const std::size_t*>(to[base::template trace_slot<A>])};
      } else {
        return nullptr;
      }
    } else {
      return nullptr;
    }
  }

  template <class O, bool Traced>
  UNJAG_INLINE void write_output(const batch_shape<Outputs...>& shape, const addresses& to, consecutive part) const {
    this->template output<O>().write(
        job(rows_, base::template layout_of<O>(shape), part, shape.bytes() >= bypass_bytes, lengths_for<O, Traced>(to)),
        tensor_of<O>(to));
  }

  const D& rows_;
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
