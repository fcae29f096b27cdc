// The models are in make_gguf.py.
#include <llama-cpp.h>

#include <cmath>
#include <cstdio>
#include <functional>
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

  explicit engine(const char* file = "tiny.gguf", const std::function<void(llama_context_params&)>& change = {}) {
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
    if (change) change(options);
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

  /// A row's pooled embedding if the context pools, or else its last logits.
  logits result_of(const uj::llama_output& output) const {
    return llama_pooling_type(context) == LLAMA_POOLING_TYPE_NONE ? logits_at(output.index)
                                                                  : embedding_of(output.sequence);
  }

  /// The manual's recipe, against each row in a batch of its own.
  template <class Inputs, class Rows>
  void check_against_rows_alone(Inputs& inputs, const Rows& rows) const {
    std::map<std::size_t, logits> together;
    const auto use = [&](const uj::llama_output& output) { together[output.source_row] = result_of(output); };
    for (const auto group : uj::plan(rows, uj::collator{uj::flat(col::ids)}, inputs.budget())) {
      llama_memory_clear(llama_get_memory(context), true);
      if (llama_decode(context, inputs.bind(rows.take(group))) != 0) break;
      for (const auto& output : inputs.outputs()) use(output);
    }
    REQUIRE(together.size() == rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      forget();
      REQUIRE(llama_decode(context, inputs.bind(rows.slice(row, 1))) == 0);
      CHECK(distance(together[row], result_of(inputs.outputs()[0])) < 1e-2F);
    }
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

    uj::llama_inputs inputs(context, options, col::ids);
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
  uj::llama_inputs inputs(context, options, col::ids, slot);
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
  uj::llama_inputs inputs(context, options, col::ids, memory);
  CHECK(message_of(inputs.try_bind(rows_of_lengths({60, 5}))) ==
        "field 'input_ids': 65 tokens don't fit an n_batch of 64");
  CHECK(message_of(inputs.try_bind(rows_of_lengths({1, 1, 1, 1, 1}))) ==
        "field 'input_ids', row 4: there is no sequence 4 among the context's 4");
  CHECK(inputs.outputs().empty());
  uj::llama_inputs by_slot(context, options, col::ids, slot, memory);
  CHECK(message_of(by_slot.try_bind(uj::table{col::ids = {{1}, {2}}, slot = {1, 1}})) ==
        "field 'slot', row 1: an earlier row of this batch is sequence 1 too");
  CHECK(inputs.bind(rows_of_lengths({})).n_tokens == 0);
}

TEST_CASE("an encoder takes whole rows, within its n_ubatch and its trained positions") {
  const engine bert("encoder.gguf", [](llama_context_params& options) {
    options.embeddings = true;
    options.n_ubatch = 32;
  });
  uj::llama_inputs inputs(bert.context, bert.options, col::ids);
  CHECK(message_of(inputs.try_bind(rows_of_lengths({20, 13}))) ==
        "field 'input_ids': 33 tokens don't fit an n_ubatch of 32");
  CHECK(message_of(inputs.try_bind(rows_of_lengths({1, 25}))) ==
        "field 'input_ids', row 1: 25 tokens exceed the 24 positions that the model was trained on");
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
  CHECK(code_of(uj::llama_inputs(mean.context, mean.options, col::ids).try_bind(cursor.chunk())) ==
        uj::errc::invalid_option);

  const engine last("tiny.gguf", [](llama_context_params& options) {
    options.embeddings = true;
    options.pooling_type = LLAMA_POOLING_TYPE_LAST;
  });
  uj::llama_inputs inputs(last.context, last.options, col::ids);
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
  uj::llama_inputs inputs(both_ways.context, both_ways.options, col::ids);
  CHECK(*inputs.budget().cells == 16);
  CHECK(code_of(inputs.try_bind(rows_of_lengths({17}))) == uj::errc::too_long);
  CHECK(llama_decode(both_ways.context, inputs.bind(rows_of_lengths({16}))) == 0);
}

TEST_CASE("a unified cache takes sequence ids beyond n_seq_max") {
  const engine unified("tiny.gguf", [](llama_context_params& options) { options.kv_unified = true; });
  const logits expected = unified.alone({1, 2, 3});
  unified.forget();
  uj::llama_inputs inputs(unified.context, unified.options, col::ids, slot);
  REQUIRE(llama_decode(unified.context, inputs.bind(uj::table{col::ids = {{1, 2, 3}}, slot = {200}})) == 0);
  CHECK(distance(unified.logits_at(inputs.outputs()[0].index), expected) < tolerance);
  CHECK(code_of(inputs.try_bind(uj::table{col::ids = {{1}}, slot = {int(llama_max_parallel_sequences())}})) ==
        uj::errc::out_of_range);
}

TEST_CASE("a corpus of unequal rows gives what each row does alone, whatever the model, pooling, attention and cache") {
  std::vector<std::vector<std::int32_t>> texts;
  for (const std::size_t length : {3U, 10U, 6U, 1U, 4U, 4U, 4U, 4U, 20U, 2U, 17U}) {
    auto& text = texts.emplace_back(length);
    std::iota(text.begin(), text.end(), static_cast<std::int32_t>(30 * texts.size()));
  }
  const auto rows = uj::borrow(col::ids = texts);
  for (const std::string file : {"tiny.gguf", "gpt2.gguf", "mamba.gguf", "jamba.gguf", "encoder.gguf"}) {
    for (const auto pooling :
         {LLAMA_POOLING_TYPE_NONE, LLAMA_POOLING_TYPE_MEAN, LLAMA_POOLING_TYPE_CLS, LLAMA_POOLING_TYPE_LAST}) {
      for (const int choice : {0, 1, 2, 3}) {
        const bool pools = pooling != LLAMA_POOLING_TYPE_NONE, causal = (choice & 1) != 0, unified = (choice & 2) != 0;
        if (file == "encoder.gguf" && !pools) continue;  // it has no logits
        CAPTURE(file);
        CAPTURE(pooling);
        CAPTURE(choice);
        const engine one(file.c_str(), [&](llama_context_params& options) {
          options.embeddings = pools;
          options.pooling_type = pooling;
          options.attention_type = causal ? LLAMA_ATTENTION_TYPE_CAUSAL : LLAMA_ATTENTION_TYPE_NON_CAUSAL;
          options.kv_unified = unified;
          options.n_ubatch = 32;
        });
        uj::llama_inputs inputs(one.context, one.options, col::ids);
        if (file == "jamba.gguf" && !pools && !causal && unified) {
          CHECK(message_of(inputs.try_bind(rows.slice(0, 2))) ==
                "field 'input_ids', row 1: a non-causal hybrid model with a unified cache needs rows of one length");
          continue;
        }
        one.check_against_rows_alone(inputs, rows);
        uj::llama_inputs without_params(one.context, col::ids);
        if (pools) one.check_against_rows_alone(without_params, rows);
      }
    }
  }
}

TEST_CASE("rows that name their sequences are pooled whole, and keep their order in the outputs") {
  const engine mean("tiny.gguf", [](llama_context_params& options) {
    options.embeddings = true;
    options.pooling_type = LLAMA_POOLING_TYPE_MEAN;
  });
  const uj::table rows{col::ids = {{1, 2}, {3, 4, 5, 6, 7}, {8}, {9, 10, 11}}, slot = {1, 3, 0, 2}};
  uj::llama_inputs inputs(mean.context, mean.options, col::ids, slot);
  mean.check_against_rows_alone(inputs, rows);
  const llama_batch batch = inputs.bind(rows);
  list last_tokens;
  for (const auto& output : inputs.outputs()) last_tokens.push_back(batch.token[output.index]);
  CHECK(last_tokens == list{2, 7, 8, 11});
  CHECK(std::count(batch.logits, batch.logits + batch.n_tokens, 1) == batch.n_tokens);
}

TEST_CASE_FIXTURE(engine, "a whole row takes a free id if it can't have its source row, and a chunk doesn't") {
  const auto rows = rows_of_lengths({2, 2, 2, 2, 2, 70});
  uj::llama_inputs inputs(context, options, col::ids);
  (void)inputs.bind(rows.take({4, 0, 2, 2}));
  list ids;
  for (const auto& output : inputs.outputs()) ids.push_back(output.sequence);
  CHECK(ids == list{1, 0, 2, 3});
  uj::prefill_cursor cursor(rows.slice(5, 1), col::ids, inputs.budget());
  CHECK(message_of(inputs.try_bind(cursor.chunk())) ==
        "field 'input_ids', row 5: there is no sequence 5 among the context's 4");
}

TEST_CASE("without the params, what is right only under causal attention is refused") {
  const engine causal("tiny.gguf", [](llama_context_params& options) { options.n_ubatch = 16; });
  uj::llama_inputs inputs(causal.context, col::ids);
  const auto rows = rows_of_lengths({3, 20});
  uj::prefill_cursor cursor(rows, col::ids, inputs.budget());
  CHECK(*inputs.budget().cells == 16);
  CHECK(message_of(inputs.try_bind(cursor.chunk())) ==
        "field 'input_ids', row 1: a row in several batches needs the context's params");
  CHECK(message_of(inputs.try_bind(rows_of_lengths({3, 4}))) ==
        "field 'input_ids', row 1: rows of unequal length need the context's params");
  causal.check_against_rows_alone(inputs, rows_of_lengths({4, 4, 4, 4, 4}));
}

TEST_CASE_FIXTURE(engine, "assume follows a context that stops being causal") {
  uj::llama_inputs inputs(context, options, col::ids);
  llama_set_causal_attn(context, false);
  options.attention_type = LLAMA_ATTENTION_TYPE_NON_CAUSAL;
  inputs.assume(options);
  check_against_rows_alone(inputs, rows_of_lengths({3, 10, 6}));
}

TEST_CASE("a decoder with a table of positions takes no token past it") {
  const auto rows = rows_of_lengths({25});
  for (const std::string file : {"gpt2.gguf", "starcoder.gguf", "mpt.gguf"}) {
    CAPTURE(file);
    const engine learnt(file.c_str());
    uj::llama_inputs inputs(learnt.context, learnt.options, col::ids);
    const std::string too_long =
        "field 'input_ids', row 0: 25 tokens exceed the 24 positions that the model was trained on";
    CHECK(message_of(inputs.try_bind(rows)) == too_long);
    uj::prefill_cursor cursor(rows, col::ids, uj::token_budget{24});
    CHECK(llama_decode(learnt.context, inputs.bind(cursor.chunk())) == 0);
    cursor.commit();
    CHECK(message_of(inputs.try_bind(cursor.chunk())) == too_long);
  }
  const engine alibi("alibi.gguf");
  uj::llama_inputs inputs(alibi.context, alibi.options, col::ids);
  CHECK(llama_decode(alibi.context, inputs.bind(rows)) == 0);
}

TEST_CASE("recurrent states number n_seq_max, even beside a unified cache") {
  for (const std::string file : {"mamba.gguf", "jamba.gguf"}) {
    for (const int most : {1, 2}) {
      CAPTURE(file);
      const engine stateful(file.c_str(), [&](llama_context_params& options) {
        options.n_seq_max = static_cast<std::uint32_t>(most);
        options.kv_unified = true;
      });
      uj::llama_inputs inputs(stateful.context, stateful.options, col::ids, slot);
      CHECK(*inputs.budget().max_rows == stateful.options.n_seq_max);
      CHECK(llama_decode(stateful.context, inputs.bind(uj::table{col::ids = {{1, 2}}, slot = {most - 1}})) == 0);
      CHECK(code_of(inputs.try_bind(uj::table{col::ids = {{1, 2}}, slot = {most}})) == uj::errc::out_of_range);
    }
  }
}

TEST_CASE("T5's encoder takes no chunk, and only its decoder goes on from a cache") {
  const auto rows = rows_of_lengths({3, 10});
  const uj::table step{col::ids = {{5}}, start = {1}};
  for (const std::string file : {"t5.gguf", "t5encoder.gguf"}) {
    CAPTURE(file);
    // With a cache for each sequence, llama.cpp aborts while it makes T5's context.
    const engine t5(file.c_str(), [](llama_context_params& options) { options.kv_unified = true; });
    uj::llama_inputs inputs(t5.context, t5.options, col::ids);
    uj::prefill_cursor cursor(rows, col::ids, uj::token_budget{6});
    CHECK(code_of(inputs.try_bind(cursor.chunk())) == uj::errc::invalid_option);
    CHECK(llama_encode(t5.context, inputs.bind(rows)) == 0);
    uj::prefill_cursor next(step, col::ids, inputs.budget(), start);
    CHECK(bool(inputs.try_bind(next.chunk())) == (file == "t5.gguf"));
  }
}
