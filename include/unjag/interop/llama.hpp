// Opt-in: rows, such as a prefill cursor's chunks, as a `llama_batch` for llama.cpp.
#pragma once

#include <llama.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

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
      : max_tokens_(llama_n_batch(context)),
        max_sequences_(llama_n_seq_max(context)),
        batch_(memory),
        ids_(memory),
        id_counts_(memory),
        id_lists_(memory),
        outputs_(memory) {}

  /// Asks for logits where a sequence ends. The result is valid until the next call; don't `llama_batch_free` it.
  template <source Rows, class = detail::this_build>
  result<llama_batch> try_bind(const Rows& rows) {
    outputs_.shrink_to(0);
    UNJAG_TRY(collate.try_into(batch_, rows));
    const std::size_t count = batch_.shape(token)[0];
    if (count > max_tokens_)  // llama_decode would abort
      return detail::fault(errc::too_long, "%a tokens don't fit an n_batch of %e", max_tokens_, count).at(Tokens::name);
    UNJAG_TRY(id_counts_.assign(count, 1));
    UNJAG_TRY(id_lists_.resize(count));
    UNJAG_TRY(ids_.reserve(batch_.sequence().documents()));  // so that pointers into it last
    ids_.shrink_to(0);
    status outcome;
    batch_.sequence().for_each_document([&](std::size_t source_row, std::size_t first, std::size_t length) {
      if (outcome) outcome = add_sequence(source_row, first, length).at(id_field().name, source_row);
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
    if (wanted < 0 || wanted >= max_sequences_)
      return detail::fault(errc::out_of_range, "there is no sequence %a among the context's %e", max_sequences_,
                           wanted);
    const auto id = static_cast<llama_seq_id>(wanted);
    if (std::find(ids_.begin(), ids_.end(), id) != ids_.end())  // llama.cpp would let the two attend to each other
      return detail::fault(errc::invalid_option, "an earlier row of this batch is sequence %a too", 0, id);
    UNJAG_TRY(ids_.push_back(id));
    std::fill_n(id_lists_.data() + first, length, &ids_.back());
    if (length == 0 || batch_[ends][first + length - 1] == 0) return {};
    return outputs_.push_back({source_row, id, static_cast<std::int32_t>(first + length - 1)});
  }

  std::size_t max_tokens_;
  std::int64_t max_sequences_;
  typename decltype(collate)::batch_type batch_;
  detail::buffer<llama_seq_id> ids_;        ///< one for each document
  detail::buffer<std::int32_t> id_counts_;  ///< one for each token, as is the next
  detail::buffer<llama_seq_id*> id_lists_;
  detail::buffer<llama_output> outputs_;
};

}  // namespace unjag
