// Opt-in: a batch as the inputs of an ONNX Runtime session.
#pragma once

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "descriptors.hpp"

namespace unjag {

template <>
inline constexpr dtype dtype_of<Ort::Float16_t> = dtype::float16;
template <>
inline constexpr dtype dtype_of<Ort::BFloat16_t> = dtype::bfloat16;

namespace detail {

/// In the order of `dtype`.
inline constexpr std::array<ONNXTensorElementDataType, dtypes.size()> onnx_types{
    ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED, ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8,      ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32,     ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8,     ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32,    ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16,   ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,     ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE};

/// What a model says about one of its inputs.
struct onnx_input {
  std::string name;
  bool required = true;
  dtype type = dtype::opaque;
  std::optional<std::vector<std::int64_t>> shape;  ///< a negative extent is free

  onnx_input(const char* text, Ort::ConstTypeInfo info, bool has_default) : name(text) {
    const bool is_optional = info.GetONNXType() == ONNX_TYPE_OPTIONAL;
    required = !has_default && !is_optional;
    if (is_optional) {
      read_tensor(info.GetOptionalTypeInfo().GetOptionalElementType().GetConst());
    } else {
      read_tensor(info);
    }
  }

  status validate(const descriptor& given) const {
    if (type == dtype::opaque) return fault(errc::wrong_type, "the model takes a type that no batch holds");
    if (given.type() != type) return type_fault(type, given.type());
    if (!shape) return {};
    const auto extents = given.shape();
    if (extents.size() != shape->size())
      return fault(errc::wrong_shape, "the tensor has %a axes, but the model takes %e", shape->size(), extents.size());
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      if (const std::int64_t fixed = (*shape)[axis]; fixed >= 0 && fixed != extents[axis])
        return fault(errc::wrong_shape, "an axis has %a elements, but the model takes %e", fixed, extents[axis]);
    }
    return {};
  }

 private:
  void read_tensor(Ort::ConstTypeInfo info) {
    if (info.GetONNXType() != ONNX_TYPE_TENSOR) return;
    const auto stated = info.GetTensorTypeAndShapeInfo();
    const auto* const known = std::find(onnx_types.begin(), onnx_types.end(), stated.GetElementType());
    if (known != onnx_types.end()) type = static_cast<dtype>(known - onnx_types.begin());
    // The runtime itself doesn't tell a scalar from an unknown rank.
    if (stated.GetDimensionsCount() != 0) shape = stated.GetShape();
  }
};

}  // namespace detail

/// The three input arguments of `Ort::Session::Run`, over a batch's own memory.
class onnx_inputs {
 public:
  /// Reads the model's signature, and doesn't refer to the session afterwards.
  explicit onnx_inputs(const Ort::Session& session) {
    const Ort::AllocatorWithDefaultOptions heap;
    for (std::size_t i = 0; i < session.GetInputCount(); ++i) {
      model_.emplace_back(session.GetInputNameAllocated(i, heap).get(), session.GetInputTypeInfo(i).GetConst(), false);
    }
    for (std::size_t i = 0; i < session.GetOverridableInitializerCount(); ++i) {
      model_.emplace_back(session.GetOverridableInitializerNameAllocated(i, heap).get(),
                          session.GetOverridableInitializerTypeInfo(i).GetConst(), true);
    }
  }

  /// Gives each input of the model the last tensor with its name, and ignores the others. After an error, what was
  /// bound before still is.
  status try_bind(std::span<const descriptor> tensors) {
    for (const detail::onnx_input& input : model_) {
      if (const descriptor* given = find(tensors, input)) {
        UNJAG_TRY(input.validate(*given).at(given->name()));
      } else if (input.required) {
        return detail::fault(errc::missing_value, "the model takes this input, but the batch has no such tensor")
            .at(input.name);
      }
    }
    std::vector<const char*> names;
    std::vector<Ort::Value> values;
    for (const detail::onnx_input& input : model_) {
      if (const descriptor* given = find(tensors, input)) {
        names.push_back(input.name.c_str());
        values.push_back(value_over(*given));
      }
    }
    names_ = std::move(names);
    values_ = std::move(values);
    return {};
  }

  /// A batch, and any inputs that come from elsewhere.
  template <class Batch, std::same_as<descriptor>... More>
    requires detail::any_batch<std::remove_cvref_t<Batch>>
  status try_bind(Batch&& whole, const More&... more) {
    return std::apply(
        [&](const auto&... own) {
          return try_bind(std::array<descriptor, sizeof...(own) + sizeof...(More)>{own..., more...});
        },
        descriptors(std::forward<Batch>(whole)));
  }

  template <class... Arguments, class = detail::this_build>
  void bind(Arguments&&... arguments) {
    try_bind(std::forward<Arguments>(arguments)...).value();
  }

  [[nodiscard]] const char* const* names() const { return names_.data(); }
  [[nodiscard]] const Ort::Value* values() const { return values_.data(); }
  [[nodiscard]] std::size_t size() const { return values_.size(); }

 private:
  static const descriptor* find(std::span<const descriptor> tensors, const detail::onnx_input& input) {
    const auto found =
        std::find_if(tensors.rbegin(), tensors.rend(), [&](const descriptor& one) { return input.name == one.name(); });
    return found == tensors.rend() ? nullptr : &*found;
  }

  [[nodiscard]] Ort::Value value_over(const descriptor& given) const {
    // The runtime has one tensor type, but never writes to an input.
    return Ort::Value::CreateTensor(cpu_, const_cast<void*>(given.data()), given.bytes(), given.shape().data(),
                                    given.shape().size(), detail::onnx_types[static_cast<std::size_t>(given.type())]);
  }

  std::vector<detail::onnx_input> model_;
  Ort::MemoryInfo cpu_ = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  std::vector<const char*> names_;
  std::vector<Ort::Value> values_;
};

}  // namespace unjag
