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

/// What `for_model` returns. It has no state, so threads can share it.
template <output... Outputs>
class model_collator {
  using binding = detail::model_binding<Outputs...>;

 public:
  /// What it collates into.
  using batch_type = model_batch<Outputs...>;

  /// Use `for_model`.
  model_collator(const collator<Outputs...>& outputs, std::shared_ptr<const binding> bound)
      : collate_(outputs), binding_(std::move(bound)) {}

  /// Reuses a batch, which allocates only to grow. On an error, it stays as it was.
  template <source Rows, class = detail::this_build>
  status try_into(batch_type& out, const Rows& rows) const {
    const auto& given = detail::as_dataset(rows);
    auto& next = out.next_;
    using engine = detail::engine<decltype(binding::constraints), std::remove_cvref_t<decltype(given)>, Outputs...>;
    if constexpr (engine::design::template require_inputs<typename std::remove_cvref_t<decltype(given)>::schema>()) {
      UNJAG_TRY(detail::collate_into(next.tensors, *binding_,
                                     engine(detail::collator_access::plan_of(collate_), given, binding_->constraints)));
    }
    UNJAG_TRY(binding_->describe(next.tensors, next.inputs));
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
  collator<Outputs...> collate_;
  std::shared_ptr<const binding> binding_;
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
