// Quantised and 16-bit batches in ONNX Runtime. The models are in make_onnx.py.
#include <unjag/features.hpp>
#include <unjag/interop/onnxruntime.hpp>

#include "support/check.hpp"

namespace {

template <class T, class Batch>
std::vector<T> run(const std::string& model, Batch& batch) {
  const Ort::Env environment(ORT_LOGGING_LEVEL_ERROR);
  Ort::Session session(environment, (model + ".onnx").c_str(), Ort::SessionOptions());
  uj::onnx_inputs inputs(session);
  inputs.bind(batch);
  const char* const name = "out";
  const auto out = session.Run({}, inputs.names(), inputs.values(), inputs.size(), &name, 1);
  const T* const first = out[0].GetTensorData<T>();
  return {first, first + out[0].GetTensorTypeAndShapeInfo().GetElementCount()};
}

}  // namespace

TEST_CASE("an int8 batch is what the runtime's own QuantizeLinear and Transpose make of the floats") {
  constexpr uj::field<"mel", uj::ragged<float, 2>> mel;
  std::vector<std::vector<std::array<float, 2>>> clips{{{1e9F, -1e9F}}, {}};
  for (int step = -400; step < 400; ++step)
    clips[1].push_back({0.05F * static_cast<float>(step), 0.013F * static_cast<float>(step)});
  const auto steps = uj::quantized<std::int8_t>(uj::padded(uj::named<"steps">, mel), {.scale = 0.1F, .zero_point = 11});
  auto batch = uj::collator{uj::padded(mel), uj::channels_first(steps)}(uj::borrow(mel = clips));
  CHECK(list_of(run<std::int32_t>("quantized", batch)) == list(2 * 2 * 800, 0));
}

TEST_CASE("the runtime's own 16-bit type gets true values") {
  constexpr uj::field<"weight", uj::ragged<float>> weight;
  auto batch =
      uj::collator{uj::padded<Ort::Float16_t>(weight, {.value = -2})}(uj::table{weight = {{2.5F, 300}, {0.5F}}});
  CHECK(run<float>("half", batch) == std::vector<float>{2.5F, 300, 0.5F, -2});
}
