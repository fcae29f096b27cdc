// Opt-in: what a model says of its inputs, learnt at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "descriptors.hpp"

namespace unjag {

/// One input of a model. A list of them is its signature.
struct model_input {
  std::string name;
  dtype type = dtype::opaque;
  std::optional<std::vector<std::int64_t>> shape{};  ///< a negative extent is free; with no shape, so is the rank
  bool required = true;                              ///< false if it has a default, or comes from elsewhere
};

namespace detail {

inline status validate_known_type(const model_input& input) {
  return input.type != dtype::opaque ? status() : fault(errc::wrong_type, "the model takes a type that no batch holds");
}

inline status validate_rank(const model_input& input, std::size_t rank) {
  if (!input.shape || rank == input.shape->size()) return {};
  return fault(errc::wrong_shape, "the tensor has %a axes, but the model takes %e", input.shape->size(), rank);
}

constexpr status validate_fixed_extent(std::int64_t fixed, std::int64_t extent) {
  if (fixed < 0 || fixed == extent) return {};
  return fault(errc::wrong_shape, "an axis has %a elements, but the model takes %e", fixed, extent);
}

template <class Extents>
status validate_shape(const model_input& input, const Extents& shape) {
  UNJAG_TRY(validate_rank(input, shape.size()));
  for (std::size_t axis = 0; input.shape && axis < shape.size(); ++axis) {
    UNJAG_TRY(validate_fixed_extent((*input.shape)[axis], clamp_to_int64(shape[axis])));
  }
  return {};
}

inline status validate_input(const model_input& input, const descriptor& given) {
  UNJAG_TRY(validate_known_type(input));
  if (given.type() != input.type) return type_fault(input.type, given.type());
  return validate_shape(input, given.shape());
}

}  // namespace detail
}  // namespace unjag
