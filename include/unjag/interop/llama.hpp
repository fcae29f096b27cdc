// Opt-in: rows, such as a prefill cursor's chunks, as a `llama_batch` for llama.cpp.
#pragma once

#include <llama.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

#include "../batching/plan/policies.hpp"
#include "../collate/collator.hpp"
#include "../collate/outputs/numbers.hpp"
#include "../collate/outputs/stacked.hpp"
#include "../collate/outputs/tokens.hpp"

namespace unjag {

/// A sequence whose last token is in a `llama_batch`.
struct llama_output {
  std::size_t source_row = 0;
  llama_seq_id sequence = 0;
  std::int32_t index = 0;  ///< for `llama_get_logits_ith` or `llama_sampler_sample`
};

namespace detail {

/// What a context can take. Beyond it, llama.cpp aborts or gives wrong embeddings.
class llama_limits {
 public:
  std::int64_t sequences;

  explicit llama_limits(const llama_context* context)
      : sequences(llama_n_seq_max(context)),
        batch_(llama_n_batch(context)),
        micro_batch_(llama_n_ubatch(context)),
        pooling_(llama_pooling_type(context)) {
    const llama_model* const model = llama_get_model(context);
    uncached_ = llama_get_memory(context) == nullptr;
    encodes_ = uncached_ || llama_model_has_encoder(model);
    trained_ = static_cast<std::size_t>(llama_model_n_ctx_train(model));
    causal_ = model_is_causal_ =
        metadata(model, metadata(model, "general.architecture") + ".attention.causal") != "false";
    // Only a unified cache gives each of several sequences the whole context.
    if (sequences > 1 && llama_n_ctx_seq(context) == llama_n_ctx(context)) unify();
  }

  void assume(const llama_context_params& made_with) {
    const bool stated = made_with.attention_type != LLAMA_ATTENTION_TYPE_UNSPECIFIED;
    causal_ = stated ? made_with.attention_type == LLAMA_ATTENTION_TYPE_CAUSAL : model_is_causal_;
    if (made_with.kv_unified) unify();
  }

  [[nodiscard]] std::size_t tokens() const { return in_one_pass() ? smaller(batch_, micro_batch_) : batch_; }

  status validate_tokens(std::size_t count) const {
    if (count <= tokens()) return {};
    return fault(errc::too_long,
                 in_one_pass() ? "%a tokens don't fit an n_ubatch of %e" : "%a tokens don't fit an n_batch of %e",
                 tokens(), count);
  }

  status validate_sequence(const traced_document& one, std::size_t start) const {
    if (needs_whole_rows() ? one.resumes || one.continues || start != 0 : !causal_ && one.continues) {
      return bad_option("this context needs the whole row in one batch; plan with its budget instead of a cursor");
    }
    if (!uncached_ || one.cells.count <= trained_) return {};
    return fault(errc::too_long, "%a tokens exceed the %e positions that the encoder was trained on", trained_,
                 one.cells.count);
  }

 private:
  static std::string metadata(const llama_model* model, const std::string& key) {
    char value[64] = "";
    llama_model_meta_val_str(model, key.c_str(), value, sizeof value);
    return value;
  }

  void unify() { sequences = static_cast<std::int64_t>(llama_max_parallel_sequences()); }

  /// Pooling sees one pass; only a causal model's last token stands for those before.
  [[nodiscard]] bool needs_whole_rows() const {
    return uncached_ || (pooling_ != LLAMA_POOLING_TYPE_NONE && (pooling_ != LLAMA_POOLING_TYPE_LAST || !causal_));
  }
  [[nodiscard]] bool in_one_pass() const { return encodes_ || !causal_ || needs_whole_rows(); }

  std::size_t batch_;
  std::size_t micro_batch_;
  std::size_t trained_;
  enum llama_pooling_type pooling_;
  bool uncached_;
  bool encodes_;
  bool model_is_causal_;
  bool causal_;
};

struct by_source_row {};

template <class S>
concept sequence_choice = any_field<S> || std::same_as<S, by_source_row>;

}  // namespace detail

/// Collates `Tokens` into a flat batch of its own, and points a `llama_batch` at it. `Sequence`, if given, is a scalar
/// field with each row's sequence id; otherwise that is its source row.
template <detail::any_field Tokens, detail::sequence_choice Sequence = detail::by_source_row>
class llama_inputs {
  static_assert(detail::require_single_values<Tokens>());

 public:
  /// Reads the context's limits, and doesn't refer to it afterwards.
  llama_inputs(const llama_context* context, Tokens tokens, allocator memory = {})
      : llama_inputs(context, tokens, Sequence{}, memory) {}
  llama_inputs(const llama_context* context, Tokens /*tokens*/, Sequence /*sequence*/, allocator memory = {})
      : limits_(context), batch_(memory), ids_(memory), id_counts_(memory), id_lists_(memory), outputs_(memory) {}

  /// Tells it what a context doesn't: an `attention_type` that overrides the model's, and that a cache for one
  /// sequence is unified. Call it again after `llama_set_causal_attn`.
  void assume(const llama_context_params& made_with) { limits_.assume(made_with); }

  /// The most that one batch can take, for a plan or a prefill cursor.
  [[nodiscard]] token_budget budget() const { return {.cells = limits_.tokens(), .max_rows = limits_.sequences}; }

  /// Asks for logits where a sequence ends. The result is valid until the next call; don't `llama_batch_free` it.
  template <source Rows, class = detail::this_build>
  result<llama_batch> try_bind(const Rows& rows) {
    outputs_.shrink_to(0);
    UNJAG_TRY(collate.try_into(batch_, rows));
    const std::size_t count = batch_.shape(token)[0];
    UNJAG_TRY(limits_.validate_tokens(count).at(Tokens::name));
    UNJAG_TRY(id_counts_.assign(count, 1));
    UNJAG_TRY(id_lists_.resize(count));
    UNJAG_TRY(ids_.reserve(batch_.sequence().documents()));  // so that pointers into it last
    ids_.shrink_to(0);
    status outcome;
    batch_.sequence().visit_documents([&](const detail::traced_document& one, detail::consecutive /*pieces*/) {
      const auto start = static_cast<std::size_t>(one.cells.count == 0 ? 0 : batch_[position][one.cells.first]);
      if (outcome) outcome = limits_.validate_sequence(one, start).at(Tokens::name, one.source_row);
      if (outcome)
        outcome = add_sequence(one.source_row, one.cells.first, one.cells.count).at(id_field().name, one.source_row);
    });
    if (!outcome) outputs_.shrink_to(0);
    UNJAG_TRY(outcome);
    return llama_batch{.n_tokens = static_cast<std::int32_t>(count),
                       .token = batch_[token].data(),
                       .embd = nullptr,
                       .pos = batch_[position].data(),
                       .n_seq_id = id_counts_.data(),
                       .seq_id = id_lists_.data(),
                       .logits = batch_[ends].data()};
  }

  /// A `llama_batch` of the rows, valid until the next call. Throws if the context can't take it.
  template <source Rows, class = detail::this_build>
  [[nodiscard]] llama_batch bind(const Rows& rows) {
    return try_bind(rows).value();
  }

  /// The sequences that end in the last batch, in its order.
  [[nodiscard]] std::span<const llama_output> outputs() const { return {outputs_.data(), outputs_.size()}; }

 private:
  static constexpr bool has_ids = detail::any_field<Sequence>;
  static constexpr field<Tokens::key::letters, ragged<llama_token>> token{};
  static constexpr field<"llama.pos", ragged<llama_pos>> position{};
  static constexpr field<"llama.logits", ragged<std::int8_t>> ends{};
  static constexpr field<"llama.seq_id", scalar<llama_seq_id>> sequence_id{};

  static constexpr auto collate = [] {
    const auto with = [](auto... more) {
      return collator{flat(token, Tokens{}), positions(position, Tokens{}), last_token_mask(ends, Tokens{}), more...};
    };
    if constexpr (has_ids) {
      static_assert(detail::about<detail::scalar_kind<typename Sequence::kind>, typename Sequence::key>,
                    "unjag: the sequence id is a scalar field");
      return with(stacked(sequence_id, Sequence{}));
    } else {
      return with();
    }
  }();

  static constexpr auto id_field() { return std::conditional_t<has_ids, Sequence, Tokens>{}; }

  status add_sequence(std::size_t source_row, std::size_t first, std::size_t length) {
    std::int64_t wanted = detail::clamp_to_int64(source_row);
    if constexpr (has_ids) wanted = batch_[sequence_id][ids_.size()];
    if (wanted < 0 || wanted >= limits_.sequences)
      return detail::fault(errc::out_of_range, "there is no sequence %a among the context's %e", limits_.sequences,
                           wanted);
    const auto id = static_cast<llama_seq_id>(wanted);
    if (std::find(ids_.begin(), ids_.end(), id) != ids_.end())  // llama.cpp would let the two attend to each other
      return detail::fault(errc::invalid_option, "an earlier row of this batch is sequence %a too", 0, id);
    UNJAG_TRY(ids_.push_back(id));
    std::fill_n(id_lists_.data() + first, length, &ids_.back());
    if (length == 0 || batch_[ends][first + length - 1] == 0) return {};
    return outputs_.push_back({source_row, id, static_cast<std::int32_t>(first + length - 1)});
  }

  detail::llama_limits limits_;
  typename decltype(collate)::batch_type batch_;
  detail::buffer<llama_seq_id> ids_;        ///< one for each document
  detail::buffer<std::int32_t> id_counts_;  ///< one for each token, as is the next
  detail::buffer<llama_seq_id*> id_lists_;
  detail::buffer<llama_output> outputs_;
};

}  // namespace unjag
