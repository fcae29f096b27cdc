// Opt-in: rows, such as a prefill cursor's chunks, as a `llama_batch` for llama.cpp.
#pragma once

#include <llama.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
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
  llama_seq_id sequence = 0;  ///< for `llama_get_embeddings_seq`
  std::int32_t index = 0;     ///< for `llama_get_logits_ith` or `llama_sampler_sample`
};

namespace detail {

/// What a context can take. Beyond it, llama.cpp aborts or gives wrong results.
/// Until it has the context's params, attention may look ahead, and a cache for one sequence isn't unified.
class llama_limits {
 public:
  explicit llama_limits(const llama_context* context)
      : batch_(llama_n_batch(context)),
        micro_batch_(llama_n_ubatch(context)),
        sequences_(llama_n_seq_max(context)),
        pooling_(llama_pooling_type(context)),
        // Only a unified cache gives each of several sequences the whole context.
        unified_(sequences_ > 1 && llama_n_ctx_seq(context) == llama_n_ctx(context)) {
    const llama_model* const model = llama_get_model(context);
    const bool uncached = llama_get_memory(context) == nullptr;
    only_encodes_ = uncached || !llama_model_has_decoder(model);
    has_encoder_ = llama_model_has_encoder(model);
    recurrent_ = llama_model_is_recurrent(model);
    hybrid_ = llama_model_is_hybrid(model);
    model_is_causal_ = setting(model, ".attention.causal") != "false";
    embeds_ = pools();
    if (uncached || learnt_its_positions(model)) positions_ = static_cast<std::size_t>(llama_model_n_ctx_train(model));
  }

  void assume(const llama_context_params& params) {
    const bool stated = params.attention_type != LLAMA_ATTENTION_TYPE_UNSPECIFIED;
    causal_ = stated ? params.attention_type == LLAMA_ATTENTION_TYPE_CAUSAL : model_is_causal_;
    if (sequences_ == 1) unified_ = params.kv_unified;
    embeds_ = params.embeddings && params.n_samplers == 0;  // a backend sampler takes one output of a sequence
    has_params_ = true;
  }

  [[nodiscard]] std::size_t tokens() const { return in_one_pass() ? smaller(batch_, micro_batch_) : batch_; }

  /// There are `n_seq_max` recurrent states, whatever the cache.
  [[nodiscard]] std::size_t sequences() const {
    return unified_ && !recurrent_ && !hybrid_ ? llama_max_parallel_sequences() : sequences_;
  }

  /// llama.cpp then warns of any token that isn't marked as an output.
  [[nodiscard]] bool outputs_every_token() const { return embeds_ || only_encodes_; }

  /// Whether it matters that llama.cpp runs several sequences in passes of equal length, and so cuts the longer ones.
  [[nodiscard]] bool spoils_unequal_rows() const {
    if (only_encodes_ || recurrent_) return false;
    if (hybrid_) return looks_ahead() && !pools();  // for embeddings, it runs one sequence at a time
    return !unified_ && (looks_ahead() || needs_whole_rows());
  }

  /// Such a pass takes only ids that rise by one, so rows in falling order get a pass each.
  status validate_falling_order() const {
    // Tokens that the caller may find by counting are moved only where they are known to need it.
    if (!has_params_ && !pools()) return bad_option("rows of unequal length need the context's params");
    if (hybrid_ && unified_)
      return bad_option("a non-causal hybrid model with a unified cache needs rows of one length");
    return {};
  }

  status validate_tokens(std::size_t count) const {
    if (count <= tokens()) return {};
    return fault(errc::too_long,
                 in_one_pass() ? "%a tokens don't fit an n_ubatch of %e" : "%a tokens don't fit an n_batch of %e",
                 tokens(), count);
  }

  status validate_sequence(const traced_document& one, std::size_t start) const {
    if (start + one.cells.count > positions_) {
      return fault(errc::too_long, "%a tokens exceed the %e positions that the model was trained on", positions_,
                   start + one.cells.count);
    }
    // A batch for an encoder-decoder may go to either half, and only the decoder resumes.
    if (needs_whole_rows() ? !is_whole(one, start) : one.continues && (has_encoder_ || looks_ahead())) {
      if (!has_params_ && !has_encoder_ && !only_encodes_ && !pools_before_last())
        return bad_option("a row in several batches needs the context's params");
      return bad_option("this context needs the whole row in one batch; plan with its budget instead of a cursor");
    }
    return {};
  }

  static bool is_whole(const traced_document& one, std::size_t start) {
    return !one.resumes && !one.continues && start == 0;
  }

 private:
  static std::string metadata(const llama_model* model, const std::string& key) {
    char value[64] = "";
    llama_model_meta_val_str(model, key.c_str(), value, sizeof value);
    return value;
  }
  static std::string architecture(const llama_model* model) { return metadata(model, "general.architecture"); }
  static std::string setting(const llama_model* model, const char* key) {
    return metadata(model, architecture(model) + key);
  }

  /// The decoders that look positions up in a table. llama.cpp doesn't show tensors; an MPT has one if it lacks ALiBi.
  static bool learnt_its_positions(const llama_model* model) {
    const std::string name = architecture(model);
    if (name == "mpt") return std::strtod(setting(model, ".attention.max_alibi_bias").c_str(), nullptr) <= 0;
    return name == "gpt2" || name == "starcoder";
  }

  [[nodiscard]] bool pools() const { return pooling_ != LLAMA_POOLING_TYPE_NONE; }
  [[nodiscard]] bool pools_before_last() const { return pools() && pooling_ != LLAMA_POOLING_TYPE_LAST; }
  [[nodiscard]] bool looks_ahead() const { return !causal_ && !recurrent_; }

  /// Pooling sees one pass; only a causal model's last token stands for those before.
  [[nodiscard]] bool needs_whole_rows() const {
    return only_encodes_ || pools_before_last() || (pools() && looks_ahead());
  }
  [[nodiscard]] bool in_one_pass() const { return has_encoder_ || !causal_ || needs_whole_rows(); }

  std::size_t batch_;
  std::size_t micro_batch_;
  std::size_t sequences_;
  std::size_t positions_ = highest<std::size_t>;
  enum llama_pooling_type pooling_;
  bool unified_;
  bool only_encodes_;
  bool has_encoder_;
  bool recurrent_;
  bool hybrid_;
  bool model_is_causal_;
  bool embeds_;
  bool causal_ = false;
  bool has_params_ = false;
};

/// The tokens of one sequence in a `llama_batch`.
struct llama_row {
  static constexpr llama_seq_id any_id = -1;

  std::size_t source_row = 0;
  consecutive cells;
  llama_seq_id id = any_id;
  bool ends = false;
};

struct by_source_row {};

template <class S>
concept sequence_choice = any_field<S> || std::same_as<S, by_source_row>;

}  // namespace detail

/// Collates `Tokens` into a flat batch of its own, and points a `llama_batch` at it. `Sequence`, if given, is a scalar
/// field with each row's sequence id; otherwise that is its source row, or a free id if a whole row can't have that.
template <detail::any_field Tokens, detail::sequence_choice Sequence = detail::by_source_row>
class llama_inputs {
  static_assert(detail::require_single_values<Tokens>());

 public:
  /// `params` are those that the context was made with. It refers to neither afterwards.
  llama_inputs(const llama_context* context, const llama_context_params& params, Tokens tokens, allocator memory = {})
      : llama_inputs(context, params, tokens, Sequence{}, memory) {}
  llama_inputs(const llama_context* context, const llama_context_params& params, Tokens tokens, Sequence sequence,
               allocator memory = {})
      : llama_inputs(context, tokens, sequence, memory) {
    assume(params);
  }

  /// Without the params, `bind` refuses what would be wrong unless attention is causal, such as a cursor's chunks.
  llama_inputs(const llama_context* context, Tokens tokens, allocator memory = {})
      : llama_inputs(context, tokens, Sequence{}, memory) {}
  llama_inputs(const llama_context* context, Tokens /*tokens*/, Sequence /*sequence*/, allocator memory = {})
      : limits_(context),
        batch_(memory),
        rows_(memory),
        id_counts_(memory),
        id_lists_(memory),
        logits_(memory),
        unmoved_(memory),
        outputs_(memory) {}

  /// Follows a change by `llama_set_causal_attn` or `llama_set_embeddings`: pass the params with that change made.
  void assume(const llama_context_params& params) { limits_.assume(params); }

  /// The most that one batch can take, for a plan or a prefill cursor.
  [[nodiscard]] token_budget budget() const { return {.cells = limits_.tokens(), .max_rows = limits_.sequences()}; }

  /// Asks for logits where a sequence ends. The result is valid until the next call; don't `llama_batch_free` it.
  template <source Rows, class = detail::this_build>
  result<llama_batch> try_bind(const Rows& rows) {
    outputs_.shrink_to(0);
    UNJAG_TRY(collate.try_into(batch_, rows));
    const std::size_t count = batch_.shape(token)[0];
    UNJAG_TRY(limits_.validate_tokens(count).at(Tokens::name));
    UNJAG_TRY(list_rows());
    UNJAG_TRY(give_free_ids());
    UNJAG_TRY(keep_rows_uncut(count));
    UNJAG_TRY(mark_tokens(count));
    return llama_batch{.n_tokens = static_cast<std::int32_t>(count),
                       .token = batch_[token].data(),
                       .embd = nullptr,
                       .pos = batch_[position].data(),
                       .n_seq_id = id_counts_.data(),
                       .seq_id = id_lists_.data(),
                       .logits = logits_.data()};
  }

  /// A `llama_batch` of the rows, valid until the next call. Throws if the context can't take it.
  template <source Rows, class = detail::this_build>
  [[nodiscard]] llama_batch bind(const Rows& rows) {
    return try_bind(rows).value();
  }

  /// The sequences that end in the last batch, in the order of its rows.
  [[nodiscard]] std::span<const llama_output> outputs() const { return {outputs_.data(), outputs_.size()}; }

 private:
  using row = detail::llama_row;

  static constexpr bool has_ids = detail::any_field<Sequence>;
  static constexpr field<Tokens::key::letters, ragged<llama_token>> token{};
  static constexpr field<"llama.pos", ragged<llama_pos>> position{};
  static constexpr field<"llama.seq_id", scalar<llama_seq_id>> sequence_id{};

  static constexpr auto collate = [] {
    const auto with = [](auto... more) {
      return collator{flat(token, Tokens{}), positions(position, Tokens{}), more...};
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

  [[nodiscard]] bool is_taken(std::int64_t id) const {
    return std::any_of(rows_.begin(), rows_.end(), [&](const row& one) { return one.id == id; });
  }

  status validate_id(std::int64_t id) const {
    if (id < 0 || static_cast<std::uint64_t>(id) >= limits_.sequences())
      return detail::fault(errc::out_of_range, "there is no sequence %a among the context's %e", limits_.sequences(),
                           id);
    if (is_taken(id))  // llama.cpp would let the two attend to each other
      return detail::fault(errc::invalid_option, "an earlier row of this batch is sequence %a too", 0, id);
    return {};
  }

  status list_rows() {
    rows_.shrink_to(0);
    status outcome;
    std::size_t index = 0;
    batch_.sequence().visit_documents([&](const detail::traced_document& one, detail::consecutive /*pieces*/) {
      if (outcome && one.cells.count != 0) outcome = add_row(one, index);
      ++index;
    });
    return outcome;
  }

  status add_row(const detail::traced_document& one, [[maybe_unused]] std::size_t index) {
    const auto start = static_cast<std::size_t>(batch_[position][one.cells.first]);
    UNJAG_TRY(limits_.validate_sequence(one, start).at(Tokens::name, one.source_row));
    std::int64_t id = detail::clamp_to_int64(one.source_row);
    if constexpr (has_ids) id = batch_[sequence_id][index];
    if (status usable = validate_id(id); !usable) {
      // Only a row that has a part in another batch must keep its id.
      if (has_ids || !detail::llama_limits::is_whole(one, start)) return usable.at(id_field().name, one.source_row);
      id = row::any_id;
    }
    return rows_.push_back({one.source_row, one.cells, static_cast<llama_seq_id>(id), !one.continues});
  }

  status give_free_ids() {
    llama_seq_id next = 0;
    for (row& one : rows_) {
      if (one.id != row::any_id) continue;
      while (is_taken(next)) ++next;
      UNJAG_TRY(validate_id(next).at(Tokens::name, one.source_row));
      one.id = next++;
    }
    return {};
  }

  /// Lays the rows out by falling id, where llama.cpp would otherwise cut the longer ones and spoil them.
  status keep_rows_uncut(std::size_t count) {
    if (!limits_.spoils_unequal_rows()) return {};
    const auto unequal = std::find_if(rows_.begin(), rows_.end(),
                                      [&](const row& one) { return one.cells.count != rows_.begin()->cells.count; });
    if (unequal == rows_.end()) return {};
    UNJAG_TRY(limits_.validate_falling_order().at(Tokens::name, unequal->source_row));
    UNJAG_TRY(unmoved_.resize(2 * count));
    std::int32_t* const tokens = unmoved_.data();
    std::int32_t* const places = std::copy_n(batch_[token].data(), count, tokens);
    std::copy_n(batch_[position].data(), count, places);
    for (row& one : rows_) {
      std::size_t first = 0;
      for (const row& other : rows_) first += other.id > one.id ? other.cells.count : 0;
      std::copy_n(tokens + one.cells.first, one.cells.count, batch_[token].data() + first);
      std::copy_n(places + one.cells.first, one.cells.count, batch_[position].data() + first);
      one.cells.first = first;
    }
    return {};
  }

  status mark_tokens(std::size_t count) {
    UNJAG_TRY(id_counts_.assign(count, 1));
    UNJAG_TRY(id_lists_.resize(count));
    UNJAG_TRY(logits_.assign(count, limits_.outputs_every_token()));
    UNJAG_TRY(outputs_.reserve(rows_.size()));  // so that an error leaves it empty
    for (row& one : rows_) {
      std::fill_n(id_lists_.data() + one.cells.first, one.cells.count, &one.id);
      if (!one.ends) continue;
      const std::size_t last = one.cells.first + one.cells.count - 1;
      logits_.data()[last] = 1;
      UNJAG_TRY(outputs_.push_back({one.source_row, one.id, static_cast<std::int32_t>(last)}));
    }
    return {};
  }

  detail::llama_limits limits_;
  typename decltype(collate)::batch_type batch_;
  detail::buffer<row> rows_;                ///< those that have tokens
  detail::buffer<std::int32_t> id_counts_;  ///< one for each token, as are the next two
  detail::buffer<llama_seq_id*> id_lists_;
  detail::buffer<std::int8_t> logits_;
  detail::buffer<std::int32_t> unmoved_;  ///< the tokens and their positions, while rows are moved
  detail::buffer<llama_output> outputs_;
};

}  // namespace unjag
