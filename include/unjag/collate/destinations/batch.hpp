// The forms a batch takes: tensors in the caller's buffers, an arena, or memory of its own.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>

#include "../../core/owner.hpp"
#include "../loop/shape.hpp"
#include "sequence_map.hpp"

namespace unjag {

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
      if constexpr (detail::holds_text<O>) {
        return O::view(first, first == nullptr ? 0 : this->size());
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
