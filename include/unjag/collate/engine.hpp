// Collation in two steps: `measure` finds every error and size, then `write` fills memory and can't fail.
// Every destination goes through both.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../core/executor.hpp"
#include "batch.hpp"

namespace unjag::detail {
inline namespace UNJAG_DETAIL_BUILD {

/// From this size a batch won't stay in the cache anyway, and stores that bypass it are faster.
inline constexpr std::size_t bypass_bytes = std::size_t{24} << 20U;

/// Less than this isn't worth waking a thread for.
inline constexpr std::size_t task_bytes = std::size_t{256} << 10U;

template <class D, class... Outputs>
class engine {
 public:
  using plan = blueprint<Outputs...>;
  using layouts = std::array<extents, plan::no_axis + 1>;
  using slots = std::array<void*, slot_count<Outputs...>>;

  UNJAG_INLINE constexpr engine(const typename plan::stored_outputs& outputs, const D& rows)
      : outputs_(outputs), rows_(rows) {}

  /// Checks the options and the rows. It comes before the other members.
  UNJAG_INLINE constexpr status prepare() {
    status outcome;
    if (!(succeeds(outcome, agree<Outputs>()) && ...)) return outcome;
    return validate_fields(rows_, typename plan::inputs{});
  }

  /// Counts one more row into `shapes`, as far as its cost goes.
  UNJAG_INLINE constexpr void add_row(layouts& shapes, std::size_t row) const {
    plan::axes::apply([&]<class... A>(A... /*axes*/) {
      (shapes[index_of<A>].add_lengths(column_of(rows_, typename A::along{}), row), ...);
    });
    ++shapes.back().rows;
  }

  /// Gives counted rows their widths. False if one is too long.
  UNJAG_INLINE constexpr bool choose_widths(layouts& shapes) const {
    std::array<std::size_t, plan::no_axis + 1> longest{};
    for (std::size_t axis = 0; axis < plan::no_axis; ++axis) {
      if (plan::forms[axis] != form::flat) longest[groups[axis]] = larger(longest[groups[axis]], shapes[axis].longest);
    }
    bool all_fit = true;
    for (std::size_t axis = 0; axis < plan::no_axis; ++axis) {
      shapes[axis].rows = shapes.back().rows;
      if (plan::forms[axis] == form::flat) continue;
      shapes[axis].width = widths_[groups[axis]](longest[groups[axis]]);
      shapes[axis].side = widths_[groups[axis]].side.value_or(side::right);
      all_fit = all_fit && shapes[axis].width >= shapes[axis].longest;
    }
    return all_fit;
  }

  /// The error for the first row that is longer than `shapes` is wide.
  [[nodiscard]] UNJAG_NOINLINE constexpr error too_long(const layouts& shapes) const {
    for (std::size_t row = 0;; ++row) {
      layouts alone{};
      add_row(alone, row);
      for (std::size_t axis = 0; axis < plan::no_axis; ++axis) {
        if (plan::forms[axis] == form::flat || alone[axis].longest <= shapes[axis].width) continue;
        return fault(errc::too_long, "%a tokens don't fit a width of %e; truncate, window or drop such rows",
                     shapes[axis].width, alone[axis].longest)
            .at(axis_names[axis], rows_.source_row(row));
      }
    }
  }

  UNJAG_INLINE constexpr status measure(batch_shape<Outputs...>& shape) {
    UNJAG_TRY(prepare());
    layouts& shapes = batch_access::layouts(shape);
    plan::axes::apply([&]<class... A>(A... /*axes*/) {
      ((static_cast<tally&>(shapes[index_of<A>]) =
            tally_rows(lend(column_of(rows_, typename A::along{})), rows_.size())),
       ...);
    });
    shapes.back().rows = rows_.size();
    if (!choose_widths(shapes)) return too_long(shapes);

    auto& sizes = batch_access::slots(shape);
    status outcome;
    if (!(succeeds(outcome, measure_output<Outputs>(shapes, sizes[slot_of<Outputs>])) && ...)) return outcome;
    plan::axes::apply([&]<class... A>(A... /*axes*/) {
      ((sizes[trace_slot<A>] = trace::bytes(layout_at<index_of<A>>(shapes))), ...);
    });
    sizes.back() = saturating_multiply(rows_.size(), sizeof(std::size_t));

    std::size_t total = 0;
    for (const std::size_t size : sizes) total = saturating_add(total, round_up(size, allocator::alignment));
    if (total > largest_size) return fault(errc::overflow, "the size of the batch overflows");
    batch_access::storage(shape) = total;
    return {};
  }

  /// The traces are left out if the last slot is null.
  UNJAG_INLINE void write(const batch_shape<Outputs...>& shape, const slots& to) const {
    (write_output<Outputs>(shape, to, {0, rows_.size()}), ...);
    finish(shape, to);
  }

  template <class Executor>
  void write(const batch_shape<Outputs...>& shape, const slots& to, Executor& run) const {
    const std::size_t tasks = smaller(smaller<std::size_t>(shape.bytes() / task_bytes, 16), rows_.size());
    if (tasks < 2) return write(shape, to);
    const auto work = [&](std::size_t index) {
      const auto boundary = [&](std::size_t of) {
        return rows_.size() / tasks * of + smaller(of, rows_.size() % tasks);
      };
      const consecutive part{boundary(index), boundary(index + 1) - boundary(index)};
      ((splittable<Outputs> ? write_output<Outputs>(shape, to, part) : void()), ...);
      kernel::finish_bypass();
    };
    run(tasks, task(work));
    ((splittable<Outputs> ? void() : write_output<Outputs>(shape, to, {0, rows_.size()})), ...);
    finish(shape, to);
  }

  /// For rows that are all empty: gives each mask one live token.
  void keep_alive(const batch_shape<Outputs...>& shape, const slots& to) const {
    const auto revive = [&]<class O>(const O& one) {
      const auto laid_out = layout_at<plan::template axis_of<O>()>(batch_access::layouts(shape));
      const job work(rows_, laid_out, {0, rows_.size()});
      auto* const out = static_cast<typename O::element_type*>(to[slot_of<O>]);
      if constexpr (requires { one.keep_alive(work, out); }) one.keep_alive(work, out);
    };
    (revive(output<Outputs>()), ...);
  }

  static constexpr auto axis_names = plan::axes::apply(
      []<class... A>(A... /*axes*/) { return std::array<std::string_view, plan::no_axis + 1>{A::along::name...}; });

 private:
  static constexpr auto groups = plan::template width_groups<typename D::schema>;
  template <class A>
  static constexpr std::size_t index_of = listing<typename plan::axes, A>::index;
  template <class O>
  static constexpr std::size_t slot_of = listing<typename plan::tensors, field_of<O>>::index;
  template <class A>
  static constexpr std::size_t trace_slot = sizeof...(Outputs) + index_of<A>;

  template <std::size_t Axis>
  UNJAG_INLINE static constexpr layout<plan::forms[Axis]> layout_at(const layouts& shapes) {
    return {shapes[Axis]};
  }

  template <class O>
  [[nodiscard]] UNJAG_INLINE constexpr const O& output() const {
    return value_at<typename O::field::key>(outputs_);
  }

  template <class O>
  UNJAG_INLINE constexpr status agree() {
    if constexpr (pads<O>) {
      return widths_[groups[plan::template axis_of<O>()]].add(output<O>().rule, output<O>().side).at(O::field::name);
    } else {
      return {};
    }
  }

  template <class O>
  UNJAG_INLINE constexpr status measure_output(const layouts& shapes, std::size_t& bytes) const {
    const auto laid_out = layout_at<plan::template axis_of<O>()>(shapes);
    [[maybe_unused]] const job work(rows_, laid_out, {0, rows_.size()});
    bytes = saturating_multiply(element_count(O::shape(laid_out)), sizeof(typename O::element_type));
    if constexpr (requires { O::extra_bytes(work); }) bytes = saturating_add(bytes, O::extra_bytes(work));
    if (bytes > largest_size || laid_out.width > largest_size)
      return fault(errc::overflow, "the size of the tensor overflows").at(O::field::name);
    if constexpr (requires { output<O>().validate(work); }) {
      return output<O>().validate(work).at(O::field::name);
    } else {
      return {};
    }
  }

  template <class O>
  UNJAG_INLINE void write_output(const batch_shape<Outputs...>& shape, const slots& to, consecutive part) const {
    const auto laid_out = layout_at<plan::template axis_of<O>()>(batch_access::layouts(shape));
    output<O>().write(job(rows_, laid_out, part, shape.bytes() >= bypass_bytes),
                      static_cast<typename O::element_type*>(to[slot_of<O>]));
  }

  UNJAG_INLINE void finish(const batch_shape<Outputs...>& shape, const slots& to) const {
    if (shape.bytes() >= bypass_bytes) kernel::finish_bypass();
    if (to.back() == nullptr) return;
    const auto record = [&]<class A>(A /*axis*/) {
      const auto laid_out = layout_at<index_of<A>>(batch_access::layouts(shape));
      trace::write(to[trace_slot<A>], job(rows_, laid_out, {}).column(typename A::along{}), laid_out.lines());
    };
    plan::axes::apply([&](auto... axes) { (record(axes), ...); });
    const auto numbering = lend_numbering(numbering_of(rows_));
    auto* const source_rows = static_cast<std::size_t*>(to.back());
    for (std::size_t row = 0, count = rows_.size(); row < count; ++row) source_rows[row] = numbering[row];
  }

  const typename plan::stored_outputs& outputs_;
  const D& rows_;
  std::array<agreed_width, plan::no_axis + 1> widths_{};
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
