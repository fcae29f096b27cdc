// The models are in make_gguf.py.
#include <llama-cpp.h>

#include <cmath>
#include <cstdio>
#include <map>
#include <numeric>
#include <unjag/interop/llama.hpp>

#include "support/check.hpp"

namespace {

constexpr uj::field<"slot", uj::scalar<int>> slot;
constexpr uj::field<"start", uj::scalar<int>> start;
constexpr float tolerance = 1e-4F;

using logits = std::vector<float>;

float distance(const logits& a, const logits& b) {
  float most = 0;
  for (std::size_t i = 0; i < a.size(); ++i) most = std::abs(a[i] - b.at(i)) <= most ? most : std::abs(a[i] - b[i]);
  return a.empty() || std::isnan(std::accumulate(a.begin(), a.end(), 0.F)) ? INFINITY : most;
}

struct engine {
  llama_model_ptr model;
  llama_context_ptr owned;
  llama_context* context;

  llama_context_params options = llama_context_default_params();

  explicit engine(const char* file = "tiny.gguf", void (*change)(llama_context_params&) = nullptr) {
    llama_log_set(
        [](ggml_log_level level, const char* text, void*) {
          if (level == GGML_LOG_LEVEL_ERROR) std::fputs(text, stderr);
        },
        nullptr);
    llama_backend_init();
    auto on_cpu = llama_model_default_params();
    on_cpu.n_gpu_layers = 0;
    model.reset(llama_model_load_from_file(file, on_cpu));
    REQUIRE(model);
    options.n_ctx = 1024;
    options.n_batch = 64;
    options.n_seq_max = 4;
    options.n_threads = options.n_threads_batch = 1;
    options.type_k = options.type_v = GGML_TYPE_F32;
    options.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED;
    if (change != nullptr) change(options);
    owned.reset(context = llama_init_from_model(model.get(), options));
    REQUIRE(context != nullptr);
  }

  void forget() const { llama_memory_clear(llama_get_memory(context), true); }

  logits logits_at(std::int32_t index) const {
    const float* first = llama_get_logits_ith(context, index);
    REQUIRE(first != nullptr);
    return {first, first + llama_vocab_n_tokens(llama_model_get_vocab(model.get()))};
  }

  logits embedding_of(llama_seq_id sequence) const {
    const float* first = llama_get_embeddings_seq(context, sequence);
    REQUIRE(first != nullptr);
    return {first, first + llama_model_n_embd(model.get())};
  }

  /// With nothing of unjag's.
  logits alone(const list& prompt) const {
    std::vector<llama_token> tokens(prompt.begin(), prompt.end());
    forget();
    REQUIRE(llama_decode(context, llama_batch_get_one(tokens.data(), static_cast<std::int32_t>(tokens.size()))) == 0);
    return logits_at(-1);
  }
};

}  // namespace

TEST_CASE_FIXTURE(engine, "chunked logits of several sequences equal those of each prompt alone") {
  const auto prompts = rows_of_lengths({5, 37, 1, 12});
  std::vector<logits> expected;
  for (const list& prompt : lists_of(prompts, col::ids)) expected.push_back(alone(prompt));
  CHECK(distance(alone({101, 102, 103}), alone({100, 102, 103})) > 100 * tolerance);  // the model sees its context

  for (const int n_batch : {1, 5, 7, 16, 64}) {
    CAPTURE(n_batch);
    forget();
    list finished;
    const auto use = [&](std::size_t row, const float* first) {
      finished.push_back(static_cast<std::int64_t>(row));
      CHECK(distance({first, first + expected[row].size()}, expected[row]) < tolerance);
    };

    uj::llama_inputs inputs(context, col::ids);
    for (uj::prefill_cursor cursor(prompts, col::ids, uj::token_budget{n_batch}); !cursor.done(); cursor.commit()) {
      if (llama_decode(context, inputs.bind(cursor.chunk())) != 0) break;
      for (const auto& output : inputs.outputs()) use(output.source_row, llama_get_logits_ith(context, output.index));
    }
    CHECK(finished == list{0, 1, 2, 3});
  }
}

TEST_CASE_FIXTURE(engine, "rows name their sequences, and go on from what is cached") {
  const std::map<llama_seq_id, logits> expected{{3, alone({1, 2, 3, 4})}, {1, alone({9, 8, 7})}};
  forget();
  uj::llama_inputs inputs(context, col::ids, slot);
  std::size_t checked = 0;
  for (const auto& step : {uj::table{col::ids = {{1, 2, 3}, {9}}, slot = {3, 1}, start = {0, 0}},
                           uj::table{col::ids = {{8, 7}, {4}}, slot = {1, 3}, start = {1, 3}}}) {
    uj::prefill_cursor cursor(step, col::ids, uj::token_budget{64}, start);
    REQUIRE(llama_decode(context, inputs.bind(cursor.chunk())) == 0);
  }
  for (const uj::llama_output& output : inputs.outputs())
    checked += distance(logits_at(output.index), expected.at(output.sequence)) < tolerance;
  CHECK(checked == 2);
}

TEST_CASE_FIXTURE(engine, "what llama.cpp would abort on, or mix up, is an error") {
  uj::workspace memory;
  uj::llama_inputs inputs(context, col::ids, memory);
  CHECK(message_of(inputs.try_bind(rows_of_lengths({60, 5}))) ==
        "field 'input_ids': 65 tokens don't fit an n_batch of 64");
  CHECK(message_of(inputs.try_bind(rows_of_lengths({1, 1, 1, 1, 1}))) ==
        "field 'input_ids', row 4: there is no sequence 4 among the context's 4");
  CHECK(inputs.outputs().empty());
  CHECK(message_of(inputs.try_bind(rows_of_lengths({1, 1}).take({1, 1}))) ==
        "field 'input_ids', row 1: an earlier row of this batch is sequence 1 too");
  CHECK(inputs.bind(rows_of_lengths({})).n_tokens == 0);
}

TEST_CASE("an encoder takes whole rows, within its n_ubatch and its trained positions") {
  const engine bert("encoder.gguf", [](llama_context_params& options) {
    options.embeddings = true;
    options.n_ubatch = 32;
  });
  uj::llama_inputs inputs(bert.context, col::ids);
  CHECK(message_of(inputs.try_bind(rows_of_lengths({20, 13}))) ==
        "field 'input_ids': 33 tokens don't fit an n_ubatch of 32");
  CHECK(message_of(inputs.try_bind(rows_of_lengths({1, 25}))) ==
        "field 'input_ids', row 1: 25 tokens exceed the 24 positions that the encoder was trained on");
  const auto rows = rows_of_lengths({24, 5, 20, 3});
  uj::prefill_cursor cursor(rows, col::ids, inputs.budget());
  CHECK(message_of(inputs.try_bind(cursor.chunk())) ==
        "field 'input_ids', row 2: this context needs the whole row in one batch; plan with its budget instead of a "
        "cursor");

  std::map<std::size_t, logits> together;
  for (const auto group : uj::plan(rows, uj::collator{uj::flat(col::ids)}, inputs.budget())) {
    REQUIRE(llama_encode(bert.context, inputs.bind(rows.take(group))) == 0);
    for (const auto& output : inputs.outputs()) together[output.source_row] = bert.embedding_of(output.sequence);
  }
  for (std::size_t row = 0; row < rows.size(); ++row) {
    REQUIRE(llama_encode(bert.context, inputs.bind(rows.slice(row, 1))) == 0);
    CHECK(distance(together[row], bert.embedding_of(inputs.outputs()[0].sequence)) < 1e-2F);
  }
}

TEST_CASE("a decoder that pools a mean refuses a chunk, and one that pools the last token doesn't") {
  const auto rows = rows_of_lengths({10});
  const engine mean("tiny.gguf", [](llama_context_params& options) {
    options.embeddings = true;
    options.pooling_type = LLAMA_POOLING_TYPE_MEAN;
  });
  uj::prefill_cursor cursor(rows, col::ids, uj::token_budget{6});
  CHECK(code_of(uj::llama_inputs(mean.context, col::ids).try_bind(cursor.chunk())) == uj::errc::invalid_option);

  const engine last("tiny.gguf", [](llama_context_params& options) {
    options.embeddings = true;
    options.pooling_type = LLAMA_POOLING_TYPE_LAST;
  });
  uj::llama_inputs inputs(last.context, col::ids);
  for (; !cursor.done(); cursor.commit()) REQUIRE(llama_decode(last.context, inputs.bind(cursor.chunk())) == 0);
  const logits chunked = last.embedding_of(0);
  last.forget();
  REQUIRE(llama_decode(last.context, inputs.bind(rows)) == 0);
  CHECK(distance(chunked, last.embedding_of(0)) < tolerance);
}

TEST_CASE("a context that was made non-causal takes one n_ubatch") {
  const engine both_ways("tiny.gguf", [](llama_context_params& options) {
    options.attention_type = LLAMA_ATTENTION_TYPE_NON_CAUSAL;
    options.n_ubatch = 16;
  });
  uj::llama_inputs inputs(both_ways.context, col::ids);
  inputs.assume(both_ways.options);
  CHECK(*inputs.budget().cells == 16);
  CHECK(code_of(inputs.try_bind(rows_of_lengths({17}))) == uj::errc::too_long);
  CHECK(llama_decode(both_ways.context, inputs.bind(rows_of_lengths({16}))) == 0);
}

TEST_CASE("a unified cache takes sequence ids beyond n_seq_max") {
  const engine unified("tiny.gguf", [](llama_context_params& options) { options.kv_unified = true; });
  const logits expected = unified.alone({1, 2, 3});
  unified.forget();
  uj::llama_inputs inputs(unified.context, col::ids, slot);
  REQUIRE(llama_decode(unified.context, inputs.bind(uj::table{col::ids = {{1, 2, 3}}, slot = {200}})) == 0);
  CHECK(distance(unified.logits_at(inputs.outputs()[0].index), expected) < tolerance);
  CHECK(code_of(inputs.try_bind(uj::table{col::ids = {{1}}, slot = {int(llama_max_parallel_sequences())}})) ==
        uj::errc::out_of_range);
}
