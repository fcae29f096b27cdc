// Sentence embeddings from a BERT-like ONNX model: plan, collate, run, pool, restore order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unjag/interop/onnxruntime.hpp>
#include <unjag/unjag.hpp>

namespace uj = unjag;

namespace col {
inline constexpr uj::field<"input_ids", uj::ragged<std::int32_t>> ids;
inline constexpr uj::field<"attention_mask", uj::ragged<std::int64_t>> mask;
inline constexpr uj::field<"token_type_ids", uj::ragged<std::int64_t>> types;
}  // namespace col

inline constexpr std::size_t dimensions = 384;
inline constexpr const char* output_name = "last_hidden_state";

inline constexpr uj::collator bert_inputs{uj::padded<std::int64_t>(col::ids), uj::mask(col::mask, col::ids),
                                          uj::type_ids(col::types, col::ids)};

/// `[rows, dimensions]`, in the order of the rows whatever `policy` does.
uj::tensor<float, 2> embed(Ort::Session& session, const uj::table<col::ids>& rows, const auto& policy) {
  auto all = uj::tensor<float, 2>::try_allocate({rows.size(), dimensions}).value();
  uj::onnx_inputs inputs(session);
  for (const auto& batch : uj::batches(rows, bert_inputs, policy)) {
    inputs.bind(batch);
    const auto outputs = session.Run({}, inputs.names(), inputs.values(), inputs.size(), &output_name, 1);
    const auto [count, width] = batch.shape(col::ids);
    const uj::tensor_view<const float, 3> hidden(outputs[0].GetTensorData<float>(), {count, width, dimensions});
    uj::restore_order(batch, uj::pool(batch, hidden, uj::pooling::mean), all);
  }
  return all;
}
