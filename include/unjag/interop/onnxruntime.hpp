// Opt-in: a batch as the inputs of an ONNX Runtime session.
#pragma once

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "signature.hpp"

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

inline void read_tensor(Ort::ConstTypeInfo info, model_input& input) {
  if (info.GetONNXType() != ONNX_TYPE_TENSOR) return;
  const auto stated = info.GetTensorTypeAndShapeInfo();
  const auto* const known = std::find(onnx_types.begin(), onnx_types.end(), stated.GetElementType());
  if (known != onnx_types.end()) input.type = static_cast<dtype>(known - onnx_types.begin());
  // The runtime itself doesn't tell a scalar from an unknown rank.
  if (stated.GetDimensionsCount() != 0) input.shape = stated.GetShape();
}

inline model_input onnx_input(const char* name, Ort::ConstTypeInfo info, bool has_default) {
  const bool is_optional = info.GetONNXType() == ONNX_TYPE_OPTIONAL;
  model_input input{.name = name, .required = !has_default && !is_optional};
  if (is_optional) {
    read_tensor(info.GetOptionalTypeInfo().GetOptionalElementType().GetConst(), input);
  } else {
    read_tensor(info, input);
  }
  return input;
}

}  // namespace detail

/// The three input arguments of `Ort::Session::Run`, over a batch's own memory.
class onnx_inputs {
 public:
  /// Reads the model's signature, and doesn't refer to the session afterwards.
  explicit onnx_inputs(const Ort::Session& session) {
    const Ort::AllocatorWithDefaultOptions heap;
    for (std::size_t i = 0; i < session.GetInputCount(); ++i) {
      model_.push_back(detail::onnx_input(session.GetInputNameAllocated(i, heap).get(),
                                          session.GetInputTypeInfo(i).GetConst(), false));
    }
    for (std::size_t i = 0; i < session.GetOverridableInitializerCount(); ++i) {
      model_.push_back(detail::onnx_input(session.GetOverridableInitializerNameAllocated(i, heap).get(),
                                          session.GetOverridableInitializerTypeInfo(i).GetConst(), true));
    }
  }

  /// What the model takes, for `for_model`.
  [[nodiscard]] std::span<const model_input> signature() const UNJAG_LIFETIME { return model_; }

  /// Gives each input of the model the last tensor with its name, and ignores the others. After an error, what was
  /// bound before still is.
  status try_bind(std::span<const descriptor> tensors) {
    for (const model_input& input : model_) {
      if (const descriptor* given = find(tensors, input)) {
        UNJAG_TRY(detail::validate_input(input, *given).at(given->name()));
      } else if (input.required) {
        return detail::fault(errc::missing_value, "the model takes this input, but the batch has no such tensor")
            .at(input.name);
      }
    }
    std::vector<const char*> names;
    std::vector<Ort::Value> values;
    for (const model_input& input : model_) {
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

  /// Points the model's inputs at a batch, which must outlive the run. Throws if the model can't take it.
  template <class... Arguments, class = detail::this_build>
  void bind(Arguments&&... arguments) {
    try_bind(std::forward<Arguments>(arguments)...).value();
  }

  [[nodiscard]] const char* const* names() const { return names_.data(); }
  [[nodiscard]] const Ort::Value* values() const { return values_.data(); }
  [[nodiscard]] std::size_t size() const { return values_.size(); }

 private:
  static const descriptor* find(std::span<const descriptor> tensors, const model_input& input) {
    const auto found =
        std::find_if(tensors.rbegin(), tensors.rend(), [&](const descriptor& one) { return input.name == one.name(); });
    return found == tensors.rend() ? nullptr : &*found;
  }

  [[nodiscard]] Ort::Value value_over(const descriptor& given) const {
    // The runtime has one tensor type, but never writes to an input.
    return Ort::Value::CreateTensor(cpu_, const_cast<void*>(given.data()), given.bytes(), given.shape().data(),
                                    given.shape().size(), detail::onnx_types[static_cast<std::size_t>(given.type())]);
  }

  std::vector<model_input> model_;
  Ort::MemoryInfo cpu_ = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  std::vector<const char*> names_;
  std::vector<Ort::Value> values_;
};

}  // namespace unjag
