// What the rest of the game sees of the collator: plain types.
#pragma once

#include <span>
#include <unjag/interop/descriptor.hpp>

struct agent {
  float health;
  std::span<const int> seen;
};

/// The tensors last until the next call.
std::span<const unjag::descriptor> observe(std::span<const agent> agents);
