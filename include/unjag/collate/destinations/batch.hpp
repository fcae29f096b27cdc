// The forms a batch takes: only its sizes, tensors in the caller's buffers, an arena, or memory of its own.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>

#include "../../core/owner.hpp"
#include "../blueprint.hpp"
#include "sequence_map.hpp"

namespace unjag {
namespace detail {

/// The shape of an output that a batch couldn't work out again.
template <class O, form Form>
struct kept_shape {};

template <shapes_itself O, form Form>
struct kept_shape<O, Form> {
  decltype(std::declval<const O&>().shape(layout<Form>{})) extents{};
};

template <class... Outputs>
struct kept_shapes
    : kept_shape<Outputs, blueprint<Outputs...>::forms[blueprint<Outputs...>::template axis_of<Outputs>()]>... {};

/// Lets the engine fill batches in.
struct batch_access {
  template <class Batch>
  UNJAG_INLINE static constexpr auto& layouts(Batch& of) {
    return of.layouts_;
  }
  template <class Batch>
  UNJAG_INLINE static constexpr auto& sizes(Batch& of) {
    return of.sizes_;
  }
  template <class Batch>
  UNJAG_INLINE static constexpr auto& starts(Batch& of) {
    return of.starts_;
  }
  template <class Batch>
  UNJAG_INLINE static constexpr auto& storage(Batch& of) {
    return of.storage_;
  }
  template <class O, class Batch>
  UNJAG_INLINE static constexpr decltype(auto) own_extent([[maybe_unused]] Batch& of) {
    if constexpr (sizes_itself<O>) {
      return of.own_extents_[listing<typename Batch::design::self_sized, field_of<O>>::index];
    } else {
      return std::size_t{0};
    }
  }
  template <class O, class Batch>
  UNJAG_INLINE static constexpr auto& own_shape(Batch& of) {
    return of.own_shapes_.*&kept_shape<O, Batch::design::forms[Batch::design::template axis_of<O>()]>::extents;
  }
  template <class Retained>
  UNJAG_INLINE static constexpr auto& history(Retained& of) {
    return of.history_;
  }
  template <class From, class To>
  UNJAG_INLINE static constexpr void copy_layouts(const From& from, To& to) {
    UNJAG_UNROLL
    for (std::size_t axis = 0; axis + 1 < from.layouts_.size(); ++axis) to.layouts_[axis].assign(from.layouts_[axis]);
    to.layouts_.back().rows = from.size();
    to.own_extents_ = from.own_extents_;
    to.own_shapes_ = from.own_shapes_;
  }
};

/// A batch's memory is a section for each tensor, then one for each axis's trace, then one for the source rows.
template <class... Outputs>
inline constexpr std::size_t section_count = sizeof...(Outputs) + blueprint<Outputs...>::no_axis + 1;

/// Each section starts on a cache line.
UNJAG_INLINE constexpr std::size_t aligned_bytes(std::size_t bytes) {
  return (bytes + allocator::alignment - 1) & ~(allocator::alignment - 1);
}

template <class... Outputs>
class batch_layouts {
 protected:
  using design = blueprint<Outputs...>;

 public:
  /// The batch axis.
  [[nodiscard]] constexpr std::size_t size() const { return layouts_.back().rows; }

  template <any_field F>
  [[nodiscard]] constexpr auto shape(F /*field*/) const {
    if constexpr (require_output<F>()) {
      using O = typename design::template output_named<F>;
      if constexpr (shapes_itself<O>) {
        return batch_access::own_shape<O>(*this);
      } else {
        constexpr std::size_t axis = design::template axis_of<O>();
        return O::shape(layout<design::forms[axis]>{layouts_[axis], batch_access::own_extent<O>(*this)});
      }
    }
  }

  /// Real tokens, over all axes that are written.
  [[nodiscard]] constexpr std::uint64_t tokens() const {
    std::uint64_t total = 0;
    for (std::size_t axis = 0; axis < design::no_axis; ++axis)
      total += design::written[axis] ? layouts_[axis].tokens : 0;
    return total;
  }

  /// Tokens and padding.
  [[nodiscard]] constexpr std::uint64_t cells() const {
    std::uint64_t total = 0;
    for (std::size_t axis = 0; axis < design::no_axis; ++axis)
      total += design::written[axis] ? cells_of(design::forms[axis], layouts_[axis]) : 0;
    return total;
  }

 protected:
  friend batch_access;

  template <class F>
  static constexpr bool require_output() {
    static_assert(about<lists<typename design::tensors, F>, typename F::key>,
                  "unjag: unknown field: the collator has no such output");
    return lists<typename design::tensors, F>;
  }

  // In this order, since nvcc can't lay out a class whose base ends in empty members.
  [[no_unique_address]] kept_shapes<Outputs...> own_shapes_{};
  std::array<std::size_t, design::self_sized::size> own_extents_{};
  std::array<extents, design::no_axis + 1> layouts_{};
};

}  // namespace detail

/// What a batch would be, from `collator::measure`.
template <output... Outputs>
class batch_shape : public detail::batch_layouts<Outputs...> {
 public:
  /// The size of an arena for the whole batch.
  [[nodiscard]] constexpr std::size_t bytes() const { return storage_; }

  /// The size of a buffer for one output.
  template <detail::any_field F>
  [[nodiscard]] constexpr std::size_t bytes(F /*field*/) const {
    static_assert(batch_shape::template require_output<F>());
    return sizes_[detail::listing<typename batch_shape::design::tensors, F>::index];
  }

 private:
  friend detail::batch_access;

  std::array<std::size_t, detail::section_count<Outputs...>> sizes_{};
  std::size_t storage_ = 0;
};

/// The tensors of a batch, in memory that is someone else's.
template <output... Outputs>
class batch_tensors : public detail::batch_layouts<Outputs...> {
 public:
  /// A `tensor_view`, or for `carried` a range of strings.
  template <detail::any_field F>
  constexpr auto operator[](F field) {
    return view<false>(field);
  }
  template <detail::any_field F>
  constexpr auto operator[](F field) const {
    return view<true>(field);
  }
  template <detail::text_like Text>
  auto operator[](const Text& /*name*/) const {
    detail::refuse_name<Text>();
  }

  /// Calls `visit(field, (*this)[field])` for each output, in the collator's order.
  template <class Visit>
  constexpr void for_each(Visit visit) {
    (visit(detail::field_of<Outputs>{}, view<false>(detail::field_of<Outputs>{})), ...);
  }
  template <class Visit>
  constexpr void for_each(Visit visit) const {
    (visit(detail::field_of<Outputs>{}, view<true>(detail::field_of<Outputs>{})), ...);
  }

 protected:
  friend detail::batch_access;

  std::array<void*, detail::section_count<Outputs...>> starts_{};

 private:
  template <bool Const, class F>
  [[nodiscard]] constexpr auto view(F field) const {
    if constexpr (batch_tensors::template require_output<F>()) {
      using O = typename batch_tensors::design::template output_named<F>;
      using T = std::conditional_t<Const, const typename O::element_type, typename O::element_type>;
      T* const first = static_cast<T*>(starts_[detail::listing<typename batch_tensors::design::tensors, F>::index]);
      if constexpr (requires { O::view(first, 0); }) {
        return O::view(first, this->size());
      } else {
        return tensor_view(first, this->shape(field));
      }
    }
  }
};

/// Tensors that also know where their tokens came from.
template <output... Outputs>
class batch_view : public batch_tensors<Outputs...> {
  using design = detail::blueprint<Outputs...>;

 public:
  /// Each row's index in the original source; `error::no_row` for one that only grows the batch.
  [[nodiscard]] std::span<const std::size_t> source_rows() const {
    return {static_cast<const std::size_t*>(this->starts_.back()), this->size()};
  }

  /// The way back from the tensors that follow `field`.
  template <detail::any_field F>
  [[nodiscard]] auto sequence(F /*field*/) const {
    return sequence_at<design::template axis_along<F>()>();
  }
  [[nodiscard]] auto sequence() const {
    static_assert(design::no_axis == 1,
                  "unjag: this batch hasn't exactly one ragged axis; choose with batch.sequence(field)");
    return sequence_at<0>();
  }

  /// The token at `(row, column)`, or at `(index)` in a flat batch; nothing for padding.
  template <std::integral... Index>
  [[nodiscard]] std::optional<token_origin> origin(Index... index) const {
    return sequence().origin(index...);
  }

 private:
  template <std::size_t Axis>
  [[nodiscard]] detail::sequence_map<design::forms[Axis]> sequence_at() const {
    return {this->layouts_[Axis], this->starts_[sizeof...(Outputs) + Axis], this->starts_.back()};
  }
};

/// A batch that owns its memory: one block, kept and reused when it is collated into again.
template <output... Outputs>
class batch : public batch_view<Outputs...> {
  using view = batch_view<Outputs...>;

 public:
  constexpr batch() = default;
  constexpr explicit batch(allocator memory) : storage_{{}, memory} {}
  batch(batch&& other) noexcept : view(std::exchange<view>(other, {})), storage_(std::move(other.storage_)) {}
  batch& operator=(batch&& other) noexcept {
    view::operator=(std::exchange<view>(other, {}));
    storage_ = std::move(other.storage_);
    return *this;
  }
  ~batch() = default;

  template <detail::any_field F>
  auto operator[](F field) & {
    return view::operator[](field);
  }
  template <detail::any_field F>
  auto operator[](F field) const& {
    return view::operator[](field);
  }
  template <detail::any_field F>
  auto operator[](F field) const&& {
    static_assert(detail::about<false, typename F::key>,
                  "unjag: view of a temporary: name the batch before taking a tensor");
    return view::operator[](field);
  }
  template <detail::text_like Text>
  auto operator[](const Text& /*name*/) const& {
    detail::refuse_name<Text>();
  }

  [[nodiscard]] auto source_rows() const& { return view::source_rows(); }
  void source_rows() const&& = delete;
  template <detail::any_field... F>
  [[nodiscard]] auto sequence(F... field) const& {
    return view::sequence(field...);
  }
  template <detail::any_field... F>
  void sequence(F... field) const&& = delete;

 private:
  friend detail::batch_access;

  struct {
    detail::owner block;
    allocator memory;
  } storage_;
};

}  // namespace unjag
