// The one file that compiles the library.
#include "observe.hpp"

#include <unjag/interop/descriptors.hpp>
#include <unjag/unjag.hpp>

namespace uj = unjag;

namespace {

constexpr uj::field<"health", uj::scalar<float>> health;
constexpr uj::field<"seen", uj::ragged<int>> seen;
constexpr uj::collator collate{uj::stacked(health), uj::padded(seen)};

decltype(collate)::batch_type batch;
decltype(uj::descriptors(batch)) tensors;

}  // namespace

std::span<const uj::descriptor> observe(std::span<const agent> agents) {
  collate.into(batch, uj::borrow(agents, health = &agent::health, seen = &agent::seen));
  tensors = uj::descriptors(batch);
  return tensors;
}
