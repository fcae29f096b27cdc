// Masked-language-model corruption. The inputs and the labels are separate outputs that agree, because each decision
// is a function of (seed, epoch, field, source row, identity, part, token or word).
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "../../core/random.hpp"
#include "../forms/formula.hpp"
#include "tokens.hpp"

namespace unjag {

namespace detail {

/// `= {}` states that there are none, which differs from not saying.
struct special_id_list : list_option<std::int64_t, 16> {
  using list_option::list_option;
  bool stated = true;

  static constexpr special_id_list unstated() {
    special_id_list ids;
    ids.stated = false;
    return ids;
  }
};

}  // namespace detail

/// Which tokens a masked language model must guess. Give `corrupted` and `corruption_labels` the same one.
struct masking {
  detail::option<std::int64_t> mask_id{};     ///< required
  detail::option<std::int64_t> vocab_size{};  ///< random replacements are below it; required if there are any
  /// Never chosen, and never a replacement. Required, if only as `{}`, unless a `join` added the special tokens.
  detail::special_id_list special_ids = detail::special_id_list::unstated();
  double probability = 0.15;  ///< that a token or word is chosen
  double mask_share = 0.8;    ///< of chosen tokens, the share that becomes `mask_id`
  double random_share = 0.1;  ///< and the share that becomes a random id; the rest stay
  detail::seed_option seed = 0;
  detail::option<std::int64_t> ignore = -100;  ///< the label of tokens that weren't chosen
  /// Choose one token or word of a document in which none was drawn, since a batch with no target has a NaN loss.
  bool at_least_one = true;
};

namespace detail {

class corruptor {
 public:
  constexpr explicit corruptor(const masking& options) : options_(options) {
    for (const std::int64_t id : options.special_ids) {
      if (id >= 0 && id < *options.vocab_size && std::find(skipped_, skipped_ + skips_, id) == skipped_ + skips_) {
        skipped_[skips_++] = id;
      }
    }
    std::sort(skipped_, skipped_ + skips_);
  }

  template <class T>
  [[nodiscard]] constexpr status validate() const {
    const auto share = is_share;
    if (!share(options_.probability) || !share(options_.mask_share) || !share(options_.random_share) ||
        !share(options_.mask_share + options_.random_share - 1e-9 * options_.random_share)) {
      return bad_option("probability and the shares must be from 0 to 1, and the shares at most 1 together");
    }
    if (!options_.mask_id.stated()) return bad_option("mask_id must be given");
    if (!options_.special_ids.valid()) return bad_option("special_ids takes up to 16 ids");
    if (options_.random_share > 0 && *options_.vocab_size <= static_cast<std::int64_t>(skips_)) {
      return bad_option("vocab_size must be given, and hold more than the special ids");
    }
    UNJAG_TRY(validate_values(options_.mask_id, options_.vocab_size, options_.ignore, options_.seed));
    UNJAG_TRY(validate_count<T>(*options_.mask_id));
    return validate_count<T>(larger<std::int64_t>(*options_.vocab_size, 1) - 1);
  }

  [[nodiscard]] constexpr const masking& options() const { return options_; }

  [[nodiscard]] constexpr bool chooses_like(const corruptor& other) const {
    return *options_.seed == *other.options_.seed && options_.special_ids == other.options_.special_ids &&
           options_.at_least_one == other.options_.at_least_one &&
           threshold(options_.probability) == threshold(other.options_.probability);
  }

  /// All but `ignore`, which only the labels read.
  [[nodiscard]] constexpr bool equals(const corruptor& other) const {
    return chooses_like(other) && *options_.mask_id == *other.options_.mask_id &&
           *options_.vocab_size == *other.options_.vocab_size && options_.mask_share == other.options_.mask_share &&
           options_.random_share == other.options_.random_share;
  }

  /// A threshold for 32 random bits. Scaling by a power of two is exact on every platform.
  static constexpr std::uint64_t threshold(double share) { return static_cast<std::uint64_t>(share * 0x1p32); }

  [[nodiscard]] constexpr bool is_special(std::int64_t token) const {
    return std::find(options_.special_ids.begin(), options_.special_ids.end(), token) != options_.special_ids.end();
  }

  [[nodiscard]] constexpr std::int64_t replace(std::int64_t token, random_key key) const {
    const std::uint64_t draw = key.bits() & 0xffffffffU;
    if (draw < threshold(options_.mask_share)) return *options_.mask_id;
    if (draw >= threshold(options_.mask_share) + threshold(options_.random_share)) return token;
    auto id = static_cast<std::int64_t>(key.with(0).below(static_cast<std::uint64_t>(*options_.vocab_size) - skips_));
    for (std::size_t i = 0; i < skips_ && skipped_[i] <= id; ++i) ++id;
    return id;
  }

 private:
  masking options_;
  std::int64_t skipped_[16] = {};  ///< the special ids in the vocabulary, ascending
  std::size_t skips_ = 0;
};

template <class O, class Tokens>
concept corrupts = std::same_as<typename O::corrupted_tokens, typename Tokens::key>;

template <class O, class Draws>
concept draws_for = std::same_as<typename O::draws, Draws>;

/// `Base` writes the tokens, or for `Labels` none of them, and then the chosen ones are amended. `Units` is the
/// tokens' own field, or their word ids.
template <class Base, class Units, bool Labels>
struct corrupting : Base {
  using T = typename Base::element_type;
  using tokens = typename Base::along;
  static constexpr bool by_word = !same_name<Units, tokens>;
  static_assert(about<(std::integral<T> && same_anchor<Units, tokens>), typename Units::key>,
                "unjag: corruption needs integer tokens, and word ids declared aligned with them");
  static_assert(require_single_values<tokens>() && require_single_values<Units>());
  static_assert(require_negative_fill<Units, by_word>());

  using draws = field_list<typename tokens::key, typename Units::key>;
  using reads = std::conditional_t<by_word, field_list<Units>, field_list<>>;
  using corrupted_tokens = std::conditional_t<Labels, void, typename tokens::key>;

  corruptor rules;

  /// Labels must be those of one of the corrupted inputs, if the collator has any.
  constexpr status check_options(const auto& outputs) const {
    bool any = false;
    bool matched = false;
    for_each_output(outputs, [&]<class O>([[maybe_unused]] const O& other) {
      if constexpr (Labels && corrupts<O, tokens>) {
        any = true;
        matched |= std::same_as<typename O::draws, draws> && rules.equals(other.rules);
      }
    });
    if (any && !matched) return bad_option("corrupted and corruption_labels need the same masking and word ids");
    UNJAG_TRY(rules.template validate<T>());
    return Labels ? validate_count<T>(*rules.options().ignore) : Base::check_options(outputs);
  }

  template <class = this_build>
  UNJAG_INLINE status measure_row(const auto& rows, std::size_t row, std::size_t& /*count*/) const {
    if constexpr (states_range<Base>) {
      UNJAG_TRY(Base::validate_range(rows, row));
    }
    return validate_stretches<tokens>(rows, row, [&](const auto& part) UNJAG_INLINE_LAMBDA -> status {
      if (part.joined || rules.options().special_ids.stated) return validate_tokens<T, tokens>(part);
      return bad_option("state special_ids, such as CLS and SEP, so that they aren't masked; {} if there are none");
    });
  }

  [[nodiscard]] UNJAG_INLINE constexpr T chosen_value(std::int64_t token, random_key key) const {
    return cast_to<T>(Labels ? token : rules.replace(token, key));
  }

  /// The first of the outputs that choose alike amends them all, so that each number is drawn once.
  void write(const auto& job, const T* out) const {
    const void* first = nullptr;
    std::uint64_t alike = 0;
    for_each_sharer(job, [&](std::uint64_t bit, const auto& other, const auto* cells) {
      if (cells == nullptr || !rules.chooses_like(other.rules)) return;
      first = alike == 0 ? cells : first;
      alike |= bit;
    });
    if (first != out) return;
    for_each_chosen(job, [&](std::size_t cell, std::int64_t token, random_key key) {
      for_each_sharer(job, [&](std::uint64_t bit, const auto& other, auto* cells) UNJAG_INLINE_LAMBDA {
        if ((alike & bit) != 0) cells[cell] = other.chosen_value(token, key);
      });
    });
  }

 private:
  /// Calls `visit(a bit of its own, output, its tensor)` for those that draw for the same tokens and units.
  UNJAG_INLINE static void for_each_sharer(const auto& job, auto visit) {
    [[maybe_unused]] std::uint64_t bit = 1;
    job.batch.for_each_output([&]<class O>([[maybe_unused]] const O& other, [[maybe_unused]] auto* cells)
                                  UNJAG_INLINE_LAMBDA {
                                    if constexpr (draws_for<O, draws>)
                                      visit(std::exchange(bit, bit << 1U), other, cells);
                                  });
  }

  /// Tokens are chosen into the bits of a word, since a branch for each would be mispredicted.
  static constexpr std::size_t block = 60;

  struct candidate {
    std::size_t index;  ///< in its segment
    std::size_t cell;
    std::int64_t token;
    random_key key;  ///< of its part of its sequence
  };

  /// Calls `visit(cell, token, the key for its replacement)`.
  void for_each_chosen(const auto& job, auto visit) const {
    const random_key field_key =
        random_key(*rules.options().seed, job.epoch(), random_use::corruption).with(tokens::name);
    place opening;
    std::size_t length = 0;
    bool any = false;
    const auto accept = [&](const auto& units, const candidate& one) {
      any = true;
      visit(one.cell, one.token, one.key.with(~std::uint64_t{units.start + one.index}));
    };
    const auto close_document = [&] {
      if (rules.options().at_least_one && !any && length != 0) choose_one(job, field_key, opening, length, accept);
      any = false;
    };
    job.for_each_segment(Units{}, [&](const auto& units, const place& at) {
      if (at.offset == 0) {
        close_document();
        opening = at;
      }
      length = at.offset + units.length;
      for_each_candidate<false>(job, field_key, units, at, accept);
    });
    close_document();
  }

  /// Of a document's tokens or words that may be chosen, the one with the least hash.
  UNJAG_NOINLINE void choose_one(const auto& job, random_key field_key, place opening, std::size_t length,
                                 auto accept) const {
    const auto for_each_hashed = [&](auto visit) {
      place at = opening;
      for_each_segment(job.column(Units{}), at.line, consecutive{at.token, length}, [&](const auto& units) {
        for_each_candidate<true>(job, field_key, units, at, [&](const auto& /*units*/, const candidate& one) {
          const auto unit = by_word ? static_cast<std::int64_t>(units[one.index])
                                    : static_cast<std::int64_t>(units.start + one.index);
          const auto number = static_cast<std::uint64_t>(unit);
          if (unit >= 0) visit(units, one, one.key.with(number / 4).with(number % 4).bits());
        });
        at.cell += units.length;
        at.token += units.length;
      });
    };
    std::uint64_t least = highest<std::uint64_t>;
    for_each_hashed(
        [&](const auto& /*units*/, const candidate& /*one*/, std::uint64_t hash) { least = smaller(least, hash); });
    for_each_hashed([&](const auto& units, const candidate& one, std::uint64_t hash) {
      if (hash == least) accept(units, one);
    });
  }

  /// Calls `visit(units, candidate)` for the tokens of a segment that aren't special: `All`, or those that are drawn.
  template <bool All>
  UNJAG_INLINE void for_each_candidate(const auto& job, random_key field_key, const auto& units, const place& at,
                                       const auto& visit) const {
    if (units.special || units.repeats) return;
    const std::uint64_t choice = job.layout.list_of(at.line);
    sequence_id sequence = job.sequence_of(units, at.line);
    random_key key = field_key.with(sequence.source_row).with(choice * 256 + units.part);
    if (!sequence.identity.at_root()) key = key.with(sequence.identity.bits);
    std::size_t passed = 0;
    const auto amend = [&](const auto& part) {
      for (std::size_t first = 0; first < part.length; first += block) {
        const std::size_t count = smaller(block, part.length - first);
        std::uint64_t chosen = All ? (std::uint64_t{1} << count) - 1 : choose(units, passed + first, count, key);
        for (; chosen != 0; chosen &= chosen - 1) {
          const std::size_t i = first + static_cast<std::size_t>(std::countr_zero(chosen));
          const auto token = static_cast<std::int64_t>(part[i]);
          if (!rules.is_special(token)) visit(units, candidate{passed + i, at.cell + passed + i, token, key});
        }
      }
      passed += part.length;
    };
    if constexpr (by_word) {
      for_each_segment(job.column(tokens{}), at.line, consecutive{at.token, units.length}, amend);
    } else {
      amend(units);
    }
  }

  /// A hash has 16 bits for each of four units: tokens, or words.
  [[nodiscard]] std::uint64_t choose(const auto& part, std::size_t first, std::size_t count, random_key key) const {
    const std::uint64_t chance = corruptor::threshold(rules.options().probability) >> 16U;
    const auto drawn = [&](std::uint64_t hash, std::uint64_t unit) -> std::uint64_t {
      return (hash >> unit % 4 * 16 & 0xffffU) < chance;
    };
    std::uint64_t chosen = 0;
    if constexpr (by_word) {
      for (std::size_t i = 0; i < count; ++i) {
        const auto word = static_cast<std::int64_t>(part.data[first + i]);
        const auto unit = static_cast<std::uint64_t>(word);
        chosen |= (word < 0 ? 0 : drawn(key.with(unit / 4).bits(), unit)) << i;
      }
      return chosen;
    } else {
      const std::size_t start = part.start + first;
      for (std::size_t i = 0; i < start % 4 + count; i += 4) {
        const std::uint64_t hash = key.with((start + i) / 4).bits();
        chosen |= (drawn(hash, 0) | drawn(hash, 1) << 1U | drawn(hash, 2) << 2U | drawn(hash, 3) << 3U) << i;
      }
      return chosen >> start % 4 & ((std::uint64_t{1} << count) - 1);
    }
  }
};

}  // namespace detail

/// A `padded` or `flat` output with some tokens masked or replaced. With word ids, whole words are chosen.
template <detail::writes_tokens Tokens, detail::any_field Units = typename Tokens::along>
constexpr auto corrupted(const Tokens& tokens, const masking& options, Units /*word_ids*/ = {}) {
  return detail::corrupting<Tokens, Units, false>{tokens, detail::corruptor(options)};
}

/// The original tokens where `corrupted`, with the same options and word ids, chose them; `ignore` elsewhere.
template <class T = void, detail::any_field To, detail::any_field From, detail::any_field Units = From>
constexpr auto corruption_labels(To /*to*/, From /*from*/, const masking& options, Units /*word_ids*/ = {}) {
  using U = detail::element_for<T, To>;
  using ignored = detail::token_formula<To, U, From, detail::constant<U>>;
  const detail::option<U> ignore = *options.ignore;
  return detail::corrupting<ignored, Units, true>{ignored({*ignore}, ignore), detail::corruptor(options)};
}

}  // namespace unjag
