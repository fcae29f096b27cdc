// The sizes of a batch, which measuring finds and every destination keeps.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "../../core/allocator.hpp"
#include "blueprint.hpp"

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
    if constexpr (keeps_count<O>) {
      return of.own_extents_[Batch::design::template count_index<O>];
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
  [[nodiscard]] UNJAG_INLINE constexpr auto shape(F /*field*/) const {
    if constexpr (require_output<F>()) {
      using O = typename design::template output_named<F>;
      if constexpr (shapes_itself<O>) {
        return batch_access::own_shape<O>(*this);
      } else {
        constexpr std::size_t axis = design::template axis_of<O>();
        return O::shape(layout_from<design::forms[axis]>(layouts_[axis], batch_access::own_extent<O>(*this)));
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
  typename design::counts own_extents_{};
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

}  // namespace unjag
