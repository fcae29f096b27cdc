// Collation in two steps: `measure` finds every error and size, then `write` fills memory and can't fail.
// Every destination goes through both.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../../core/executor.hpp"
#include "../../source/aligned.hpp"
#include "../measure/measurer.hpp"
#include "../measure/overlap.hpp"
#include "history.hpp"

namespace unjag::detail {
inline namespace UNJAG_DETAIL_BUILD {

/// From this size a batch won't stay in the cache anyway, and stores that bypass it are faster.
inline constexpr std::size_t bypass_bytes = std::size_t{24} << 20U;

/// Less than this isn't worth waking a thread for.
inline constexpr std::size_t task_bytes = std::size_t{256} << 10U;

/// Which outputs one pass writes.
enum class share : std::uint8_t { all, splitting, others };

template <class D, form Form>
std::type_identity<field_list<>> first_table(field_list<>);
template <class D, form Form, class First, class... Rest>
std::type_identity<typename job<D, Form>::template runs_of<First>> first_table(field_list<First, Rest...>);

template <class D, class... Outputs>
class engine : public measurer<D, Outputs...> {
  using base = measurer<D, Outputs...>;
  using base::rows_;

 public:
  using design = blueprint<Outputs...>;
  using layouts = typename base::layouts;
  using shape_type = batch_shape<Outputs...>;
  using addresses = std::array<void*, section_count<Outputs...>>;

  /// The first axis's table is kept from measuring to writing. A nested one needs the count of lists before it.
  static constexpr bool keeps_runs = design::no_axis != 0 && design::forms[0] != form::nested;

  /// Kernels are given its address, so it is an object of its own: the engine can then stay in registers.
  using kept_runs = typename decltype(first_table<D, design::forms[0]>(
      std::conditional_t<keeps_runs, typename design::leaders, field_list<>>{}))::type;

  UNJAG_INLINE engine(const typename design::stored_outputs& outputs, const D& rows, kept_runs& kept)
      : base(outputs, rows), kept_(kept) {}

  /// Fills in a new `shape`. The destination will be within `target`, and has its own `wishes`.
  template <class Wishes = no_wishes>
  UNJAG_INLINE status measure(shape_type& shape, address_range target = {}, const Wishes& wishes = {}) {
    UNJAG_TRY(this->prepare());
    layouts& shapes = batch_access::layouts(shape);
    overlap_screen screen(target);
    count_rows(shapes, screen, typename design::axes{});
    near_target_ = !for_speed || screen.found() || may_overlap(rows_, unscreened{}, target);
    shapes.back().rows = rows_.size();
    this->add_gaps(shapes, {0, rows_.size()}, typename design::axes{});
    if (!this->choose_widths(shapes) || !wishes.impose(shapes)) return this->too_long(shapes);
    if constexpr (keeps_runs) kept_.place(shapes[0]);
    status outcome;
    if (!((!wishes.wants(base::template section_of<Outputs>) || size_output<Outputs>(shape, outcome)) && ...))
      return outcome;
    UNJAG_TRY(base::count_bytes(shape));
    if (((!wishes.wants(base::template section_of<Outputs>) || validate_output<Outputs>(shape, outcome)) && ...))
      return {};
    return outcome;
  }

  /// For memory within the target that `measure` was given.
  UNJAG_INLINE status validate_apart(address_range destination) const {
    return near_target_ ? detail::validate_apart(rows_, typename design::inputs{}, destination) : status();
  }

  /// If `Traced`, also what the way back needs.
  template <bool Traced, class History>
  UNJAG_INLINE void write(const shape_type& shape, const addresses& to, const History& history) const {
    write_rows<share::all, Traced>(shape, to, history, {0, rows_.size()});
    if (shape.bytes() >= bypass_bytes) kernel::finish_bypass();
  }

  template <bool Traced, class History, class Executor>
  void write(const shape_type& shape, const addresses& to, const History& history, Executor& run) const {
    const std::size_t tasks = smaller(smaller<std::size_t>(shape.bytes() / task_bytes, 16), rows_.size());
    if (tasks < 2) return write<Traced>(shape, to, history);
    const auto work = [&](std::size_t index) {
      const auto boundary = [&](std::size_t of) {
        return rows_.size() / tasks * of + smaller(of, rows_.size() % tasks);
      };
      write_rows<share::splitting, false>(shape, to, history, {boundary(index), boundary(index + 1) - boundary(index)});
      kernel::finish_bypass();
    };
    run(tasks, task(work));
    write_rows<share::others, Traced>(shape, to, history, {0, rows_.size()});
    kernel::finish_bypass();
  }

  /// Gives each mask one live token in the rows from `first` on, which are empty.
  template <class History>
  void keep_alive(std::size_t first, const shape_type& shape, const addresses& to, const History& history) const {
    const auto revive = [&]<class O>(const O& one) {
      const auto laid_out = base::template layout_of<O>(shape);
      const auto canvas = history(base::template section_of<O>, tensor_of<O>(to), false);
      if constexpr (requires { one.keep_alive(first, laid_out, canvas); }) one.keep_alive(first, laid_out, canvas);
    };
    (revive(this->template output<Outputs>()), ...);
  }

 private:
  using scanned = decltype(design::scanned_fields());

  /// Counting an axis screens its first field on the way.
  using unscreened = without<typename design::inputs, typename design::leaders>;

  template <class O>
  using job_for = job<D, design::forms[design::template axis_of<O>()]>;

  template <class F>
  using runs_of = typename job<D, design::forms[design::template axis_along<F>()]>::template runs_of<F>;

  /// The kept table, if it is this field's and holds all its runs.
  template <class F>
  [[nodiscard]] UNJAG_INLINE const void* noted() const {
    if constexpr (keeps_runs && lists<scanned, F>) {
      if (listing<scanned, F>::index == 0 && kept_.first() == 0) return &kept_;
    }
    return nullptr;
  }

  template <class O>
  [[nodiscard]] UNJAG_INLINE const void* noted_for() const {
    if constexpr (follows_field<O>) return noted<along_of<O>>();
    return nullptr;
  }

  template <class O>
  UNJAG_INLINE static auto* tensor_of(const addresses& to) {
    return static_cast<typename O::element_type*>(to[base::template section_of<O>]);
  }

  // Measuring

  template <class... A>
  UNJAG_INLINE void count_rows([[maybe_unused]] layouts& shapes, [[maybe_unused]] overlap_screen& screen,
                               field_list<A...> /*axes*/) {
    (count_axis<base::template index_of<A>>(shapes, screen, column_of(rows_, typename A::along{})), ...);
  }

  template <std::size_t Axis, class C>
  UNJAG_INLINE void count_axis(layouts& shapes, overlap_screen& screen, const C& column) {
    extents& own = shapes[Axis];
    own.side = this->template side_of<Axis>();
    if constexpr (design::forms[Axis] == form::nested) {
      count_lists(column, rows_.size(), own, screen);
    } else if constexpr (Axis == 0) {
      kept_.count(column, rows_.size(), own, screen);
    } else {
      count_runs<design::forms[Axis]>(column, rows_.size(), own, screen);
    }
    if constexpr (design::images[Axis]) {
      own.tokens = 0;
      for (std::size_t row = 0; row < rows_.size(); ++row) own.add_lengths(column, row);
    }
    if constexpr (structured_column<C>) own.identified |= own.pieces != 0 && numbering_of(rows_).branches();
  }

  template <class O>
  UNJAG_INLINE bool size_output([[maybe_unused]] shape_type& shape, [[maybe_unused]] status& outcome) const {
    if constexpr (sizes_itself<O>) {
      const result<std::size_t> found = this->template output<O>().own_extent(
          job(rows_, base::template layout_of<O>(shape), {0, rows_.size()}, false, noted_for<O>()));
      if (!found) return succeeds(outcome, found.error().at(O::field::name));
      batch_access::own_extent<O>(shape) = *found;
    }
    if constexpr (shapes_itself<O>) {
      batch_access::own_shape<O>(shape) = this->template output<O>().shape(base::template layout_of<O>(shape));
    }
    if constexpr (requires(const job_for<O>& work) { O::extra_bytes(work); }) {
      batch_access::sizes(shape)[base::template section_of<O>] =
          O::extra_bytes(job(rows_, base::template layout_of<O>(shape), {0, rows_.size()}));
    }
    return true;
  }

  template <class O>
  UNJAG_INLINE bool validate_output([[maybe_unused]] const shape_type& shape, [[maybe_unused]] status& outcome) const {
    if constexpr (names_validate<O> || requires(O& one, job_for<O>& work) { one.validate(work); }) {
      static_assert(about<validates<O, job_for<O>>, typename O::field::key>,
                    "unjag: an output's validate must be `status validate(const auto& job) const`");
    }
    if constexpr (validates<O, job_for<O>>) {
      const status step = this->template output<O>().validate(
          job(rows_, base::template layout_of<O>(shape), {0, rows_.size()}, false, noted_for<O>()));
      if (!step) outcome = step.error().at(O::field::name);
      return static_cast<bool>(step);
    }
    return true;
  }

  // Writing

  template <share Share, class O>
  static constexpr bool takes_part = Share == share::all || splittable<O> == (Share == share::splitting);

  template <share Share, bool Traced, class History>
  UNJAG_INLINE void write_rows(const shape_type& shape, const addresses& to, const History& history,
                               consecutive part) const {
    paint_fields<Share, Traced>(shape, to, history, part, scanned{});
    ((history.wants(base::template section_of<Outputs>) ? write_output<Share, Outputs>(shape, to, history, part)
                                                        : void()),
     ...);
    if constexpr (Traced) list_source_rows(static_cast<std::size_t*>(to.back()), numbering_of(rows_));
  }

  template <share Share, bool Traced, class History, class... F>
  UNJAG_INLINE void paint_fields([[maybe_unused]] const shape_type& shape, [[maybe_unused]] const addresses& to,
                                 [[maybe_unused]] const History& history, [[maybe_unused]] consecutive part,
                                 field_list<F...> /*fields*/) const {
    (paint_field<Share, (Traced && lists<typename design::leaders, F>), F>(shape, to, history, part), ...);
  }

  /// The number of the scanned field that an output is painted from.
  template <class O>
  static constexpr std::size_t painted_from = [] {
    if constexpr (painted<O>) return listing<scanned, typename design::template runs_for<O>>::index;
    return overflowed;
  }();

  /// Each block of a field serves all its outputs while it is at hand.
  template <share Share, bool Traced, class F, class History>
  struct painter {
    const typename design::stored_outputs& outputs;
    const addresses& to;
    const History& history;
    std::size_t pieces;
    bool identified;
    bool bypass_cache;

    UNJAG_INLINE void operator()(const runs_of<F>& runs) const {
      ((painted_from<Outputs> == listing<scanned, F>::index && history.wants(base::template section_of<Outputs>)
            ? paint_output<Share, Outputs>(outputs, runs, to, history, bypass_cache)
            : void()),
       ...);
      if constexpr (Traced)
        trace(to[sizeof...(Outputs) + design::template axis_along<F>()], pieces, identified).write_block(runs);
    }
  };

  template <share Share, class O, class Table, class History>
  UNJAG_INLINE static void paint_output([[maybe_unused]] const typename design::stored_outputs& outputs,
                                        [[maybe_unused]] const Table& runs, [[maybe_unused]] const addresses& to,
                                        [[maybe_unused]] const History& history, [[maybe_unused]] bool bypass_cache) {
    if constexpr (painted<O> && takes_part<Share, O>) {
      if constexpr (std::same_as<Table, runs_of<typename design::template runs_for<O>>>) {
        const O& one = value_at<typename O::field::key>(outputs);
        const auto canvas = history(base::template section_of<O>, tensor_of<O>(to), bypass_cache);
        if constexpr (std::same_as<typename O::painted, any_on_axis> ||
                      !opaque_column<column_in<D, typename design::template runs_for<O>>>) {
          one.paint_runs(runs, canvas);
        } else {
          constexpr bool leaves_room = requires { one.paint_room(runs, canvas); };
          static_assert(about<leaves_room, typename O::field::key>,
                        "unjag: this output needs its tokens in memory, not in a lazy range");
          one.paint_room(runs, canvas);
        }
      }
    }
  }

  template <share Share, bool Traced, class F, class History>
  UNJAG_INLINE void paint_field(const shape_type& shape, const addresses& to, const History& history,
                                consecutive part) const {
    constexpr std::size_t axis = design::template axis_along<F>();
    const extents& own = batch_access::layouts(shape)[axis];
    const bool bypass_cache = shape.bytes() >= bypass_bytes;
    const painter<Share, Traced, F, History> paint{this->outputs(), to,          history, own.pieces,
                                                   own.identified,  bypass_cache};
    if (const void* runs = for_speed && part.count == rows_.size() ? noted<F>() : nullptr) {
      if constexpr (listing<scanned, F>::index == 0) paint(*static_cast<const runs_of<F>*>(runs));
    } else {
      job(rows_, base::template layout_at<axis>(batch_access::layouts(shape)), part)
          .for_each_block(F{}, decltype(paint)(paint));
    }
    if constexpr (Traced && runs_of<F>::structured) {
      if (!own.identified) return;
      trace(to[sizeof...(Outputs) + axis], own.pieces, true)
          .write_ids(job(rows_, base::template layout_at<axis>(batch_access::layouts(shape)), {0, rows_.size()}),
                     column_of(rows_, F{}));
    }
  }

  template <share Share, class O, class History>
  UNJAG_INLINE void write_output([[maybe_unused]] const shape_type& shape, [[maybe_unused]] const addresses& to,
                                 [[maybe_unused]] const History& history, [[maybe_unused]] consecutive part) const {
    static_assert(about<(painted<O> || writes<O, job_for<O>>), typename O::field::key>,
                  "unjag: an output needs `void write(const auto& job, element_type* out) const`");
    if constexpr (writes<O, job_for<O>> && takes_part<Share, O>) {
      const auto laid_out = base::template layout_of<O>(shape);
      const job work(rows_, laid_out, part, shape.bytes() >= bypass_bytes,
                     part.count == rows_.size() ? noted_for<O>() : nullptr);
      using twin = twin_of<O, Outputs...>;
      if constexpr (!std::is_void_v<twin>) {
        if (history.wants(base::template section_of<twin>)) {
          return this->template output<O>().write(work, tensor_of<O>(to), this->template output<twin>(),
                                                  tensor_of<twin>(to));
        }
      }
      this->template output<O>().write(work, tensor_of<O>(to));
    }
  }

  kept_runs& kept_;
  bool near_target_ = true;
};

}  // namespace UNJAG_DETAIL_BUILD
}  // namespace unjag::detail
