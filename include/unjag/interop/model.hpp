// Opt-in: a collator that is bound to a model at run time. Its schema stays static; which outputs it writes, under
// which names, in which element types and at which fixed sizes, doesn't.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "model_binding.hpp"

namespace unjag {

template <output... Outputs>
class model_collator;

/// The inputs of one model. It owns their memory, and keeps it when it is collated into again.
template <output... Outputs>
class model_batch {
 public:
  model_batch() = default;
  /// Takes the memory for its tensors from there.
  explicit model_batch(allocator memory) : current_{batch<Outputs...>(memory)}, next_{batch<Outputs...>(memory)} {}

  /// A tensor for each input that the collator feeds, in the signature's order. Valid until the batch changes.
  [[nodiscard]] std::span<const descriptor> inputs() const& { return current_.inputs; }
  void inputs() const&& = delete;

  /// For the way back. Its tensors have the collator's own types, and those that the model doesn't take are empty.
  const batch<Outputs...>& operator*() const& { return current_.tensors; }
  void operator*() const&& = delete;
  const batch<Outputs...>* operator->() const { return &current_.tensors; }

 private:
  friend model_collator<Outputs...>;

  struct generation {
    batch<Outputs...> tensors;
    std::vector<descriptor> inputs{};
    std::shared_ptr<const void> names{};
  };

  generation current_;
  generation next_;  ///< a value may not fit the model's type, which must leave the batch as it was
};

/// The memory from the first input to the last, for one copy to a device.
template <class... Outputs>
std::span<const std::byte> block_of(const model_batch<Outputs...>& whole UNJAG_LIFETIME) {
  return detail::bytes_around(whole.inputs());
}

/// What `for_model` returns. `plan`, `batches` and `pending_batch` take it, and count the model's sizes. It has no
/// state, so threads can share it.
template <output... Outputs>
class model_collator {
  using binding = detail::model_binding<Outputs...>;
  using design = detail::blueprint<Outputs...>;
  template <class D>
  using engine = detail::engine<detail::model_constraints<design>, std::remove_cvref_t<D>, Outputs...>;

 public:
  /// What it collates into.
  using batch_type = model_batch<Outputs...>;
  /// The fields that it reads.
  using schema = typename design::inputs;

  /// Use `for_model`.
  model_collator(const collator<Outputs...>& outputs, std::shared_ptr<const binding> bound)
      : plan_(detail::collator_access::plan_of(outputs)),
        binding_(std::move(bound)),
        narrowing_(std::make_shared<const binding>(binding_->narrowing_part())) {}

  /// The shapes and sizes that `rows` would give, or the error. Outputs that the model doesn't take count for nothing.
  /// Those that it takes in a narrower type are written to temporary memory, to check their values.
  template <source Rows, class = detail::this_build>
  result<batch_shape<Outputs...>> try_measure(const Rows& rows) const {
    batch_shape<Outputs...> shape;
    const auto& given = detail::as_dataset(rows);
    if constexpr (accepts<decltype(given)>) {
      UNJAG_TRY(engine<decltype(given)>(plan_, given, constraints()).template measure<true>(shape));
      UNJAG_TRY(binding_->validate_shapes(shape));
      if (!narrowing_->empty()) {
        typename batch_type::generation trial{batch<Outputs...>(given.memory())};
        UNJAG_TRY(write(*narrowing_, trial, given));
      }
      binding_->count_only_inputs(shape);
    }
    return shape;
  }

  /// The shapes and sizes that `rows` would give. Throws if a row is bad.
  template <source Rows, class = detail::this_build>
  [[nodiscard]] batch_shape<Outputs...> measure(const Rows& rows) const {
    return try_measure(rows).value();
  }

  /// Reuses a batch, which allocates only to grow. On an error, it stays as it was.
  template <source Rows, class = detail::this_build>
  status try_into(batch_type& out, const Rows& rows) const {
    auto& next = out.next_;
    UNJAG_TRY(write(*binding_, next, detail::as_dataset(rows)));
    if (next.names != binding_) next.names = binding_;
    std::swap(out.current_, next);
    return {};
  }

  /// Writes the inputs that the model takes. If it throws, nothing was written.
  template <source Rows, class = detail::this_build>
  void into(batch_type& out, const Rows& rows) const {
    try_into(out, rows).value();
  }

  /// A new batch; it throws any error.
  template <source Rows, class = detail::this_build>
  [[nodiscard]] batch_type operator()(const Rows& rows) const {
    batch_type made(detail::as_dataset(rows).memory());
    into(made, rows);
    return made;
  }

 private:
  friend detail::collator_access;

  template <class D>
  static constexpr bool accepts = design::template require_inputs<typename std::remove_cvref_t<D>::schema>();

  [[nodiscard]] const detail::model_constraints<design>& constraints() const { return binding_->constraints; }

  template <class D, class = detail::this_build>
  status write(const binding& bound, typename batch_type::generation& out, const D& rows) const {
    if constexpr (accepts<D>) {
      UNJAG_TRY(detail::collate_into(out.tensors, bound, engine<D>(plan_, rows, bound.constraints)));
    }
    return bound.describe(out.tensors, out.inputs);
  }

  detail::prepared<Outputs...> plan_;
  std::shared_ptr<const binding> binding_;
  std::shared_ptr<const binding> narrowing_;
};

/// Binds a collator to a model's signature. Each input is fed by the output of its name, or of its alias. A fixed
/// extent becomes the width or the batch size. An input that can't be fed is an error here, which refers to the
/// signature.
template <class... Outputs, class = detail::this_build>
result<model_collator<Outputs...>> try_for_model(const collator<Outputs...>& outputs,
                                                 std::span<const model_input> signature,
                                                 std::span<const alias> aliases) {
  auto bound = std::make_shared<detail::model_binding<Outputs...>>();
  UNJAG_TRY(bound->bind(outputs, signature, aliases));
  return model_collator<Outputs...>(outputs, std::move(bound));
}
/// The same with aliases in braces: `{{"input_type", col::type_ids}}`.
template <class... Outputs, class = detail::this_build>
auto try_for_model(const collator<Outputs...>& outputs, std::span<const model_input> signature,
                   std::initializer_list<alias> aliases = {}) {
  return try_for_model(outputs, signature, std::span(aliases));
}

/// A copy of the collator that writes what `signature` asks for. Throws if it can't give one of those inputs.
template <class... Outputs, class Aliases = std::initializer_list<alias>, class = detail::this_build>
model_collator<Outputs...> for_model(const collator<Outputs...>& outputs, std::span<const model_input> signature,
                                     const Aliases& aliases = {}) {
  return try_for_model(outputs, signature, aliases).value();
}

}  // namespace unjag
