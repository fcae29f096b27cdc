// Training targets made from the tokens.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "../../kernel/copy.hpp"
#include "../../source/parts.hpp"
#include "../forms/formula.hpp"

namespace unjag {

/// Which tokens `causal_labels` scores.
template <element T>
struct label_options {
  part_set parts = part_set::all();  ///< those that carry loss
  bool shift = false;                ///< label each token with the next, for models that don't shift
  detail::option<T> ignore = -100;
  bool ignore_first = true;  ///< no loss on a row's first token, which would be learnt from any padding on its left
  bool once = true;          ///< a token that several windows hold carries loss in only one of them
};

/// The tokens that `decoder_inputs` adds to the targets, or puts in their place.
template <element T>
struct decoder_options {
  detail::option<T> start{};                   ///< required
  detail::option<T> value{};                   ///< the pad value
  detail::option<std::int64_t> ignore = -100;  ///< a target that carries no loss; `value` takes its place
};

/// Which of a word's tokens `word_labels` scores.
template <element T>
struct word_label_options {
  bool every_token = false;  ///< label all of a word's tokens, not only its first
  detail::option<T> ignore = -100;
  bool once = true;  ///< a token that several windows hold has a label in only one of them
};

namespace detail {

/// For an output that reads the token before or after a chunk.
template <class T, class In>
constexpr status validate_neighbour(const segment<In>& part, const In& token) {
  if (part.knows_neighbours) return validate_each<T>(&token, 1);
  return fault(errc::missing_value, "this chunk was changed, so the tokens around it are unknown; change its prompt");
}

/// Leaves each token that several windows hold with one label. An overlap is scored in the window that ends with it,
/// where it has more context. Of what is joined to every window, the part before is scored in the first window, and the
/// part after in the last.
template <class Along, class T>
UNJAG_NOINLINE void ignore_repeats(const auto& job, auto out, T ignored) {
  bool met_window = false;
  bool more_windows = false;
  job.for_each_segment(Along{}, [&](const piece& part, const place& at) {
    const auto ignore = [&](std::size_t first, std::size_t count) {
      kernel::fill_few(out + first, ignored, at.cell + count - first);
    };
    if (at.offset == 0) met_window = more_windows = false;
    if (part.follows_window || part.precedes_window) {
      const bool repeats_opening = !std::exchange(met_window, true) && part.follows_window;
      ignore(at.cell - (repeats_opening ? at.offset : 0), smaller(part.overlap, part.length));
      more_windows = part.precedes_window;
    } else if (more_windows) {
      ignore(at.cell, part.length);
    }
  });
}

template <class T>
struct label_formula {
  part_set parts;
  T ignore;
  bool ignore_first;

  /// In arithmetic, since compilers don't vectorise these conditions.
  template <class Value, class Index>
  UNJAG_INLINE constexpr T operator()(token_info<Value, Index> token) const {
    // A document's first token must not be learnt from the document before it.
    const Index scores_first = Index{!ignore_first} & Index{token.document == 0};
    const Index in_parts = -Index{parts.contains(static_cast<std::size_t>(token.part))};
    return ((token.offset | scores_first) & in_parts) != 0 ? cast_to<T>(token.value) : ignore;
  }
};

/// The formula labels each token with itself. What depends on other tokens is put right afterwards.
template <class To, class T, class From>
struct causal_label_output : token_formula<To, T, From, label_formula<T>> {
  static_assert(require_single_values<From>());

  /// The stretches that are in windows.
  static constexpr bool counts = true;

  label_options<T> options;

  constexpr explicit causal_label_output(const label_options<T>& given)
      : causal_label_output::token_formula({given.parts, *given.ignore, given.ignore_first}, given.ignore),
        options(given) {}

  constexpr status check_options(const auto& /*outputs*/) const {
    UNJAG_TRY(validate_choice(options.parts));
    return validate_values(options.ignore);
  }

  template <class D, class = this_build>
  UNJAG_INLINE status measure_row([[maybe_unused]] const D& rows, [[maybe_unused]] std::size_t row,
                                  [[maybe_unused]] std::size_t& in_windows) const {
    if constexpr (structured_column<column_in<D, From>> || !widens_to<element_of<From>, T>) {
      return validate_stretches<From, everything>(
          rows, row, [&](const segment<element_of<From>>& part) UNJAG_INLINE_LAMBDA -> status {
            const bool in_window = part.follows_window || part.precedes_window;
            in_windows += in_window ? 1 : 0;
            UNJAG_TRY(validate_present(options.parts, part.parts));
            if (options.once && in_window && (part.resumes || part.continues))
              return bad_option("scoring each token once needs whole windows, not chunks of them; or set once = false");
            if (options.shift && part.continues) {
              UNJAG_TRY(validate_neighbour<T>(part, part.following));
            }
            return validate_tokens<T, From>(part);
          });
    }
    return {};
  }

  UNJAG_INLINE status validate(const auto& job) const {
    return job.layout.pieces != 0 || job.layout.tokens == 0 ? status() : options.parts.validate(1);
  }

  UNJAG_INLINE void write(const auto& job, auto out) const {
    if constexpr (structured_column<decltype(job.column(From{}))>) {
      if (options.once && job.layout.own != 0) ignore_repeats<From>(job, out, *options.ignore);
    }
    if (options.shift || (job.layout.flat && !options.ignore_first)) amend_documents(job, out);
  }

 private:
  /// Shifts each document, or else treats the first of a flat batch like the others.
  UNJAG_NOINLINE void amend_documents(const auto& job, auto out) const {
    job.template for_each_document<everything>(From{}, [&](const auto& head, const place& at, std::size_t length) {
      if (length == 0) return;
      const auto labels = out + at.cell;
      if (!options.shift) return void(*labels = *options.ignore);
      for (std::size_t i = 1; i < length; ++i) labels[i - 1] = labels[i];
      labels[length - 1] = *options.ignore;
      // The last target of a chunk is in the next one.
      if constexpr (structured_column<decltype(job.column(From{}))>) {
        if (head.continues && options.parts.contains(head.next_part)) labels[length - 1] = cast_to<T>(head.following);
      }
    });
  }
};

template <class To, class T, class From>
struct decoder_input_output : token_shaped<To, T, From> {
  static_assert(require_single_values<From>());

  decoder_options<T> options;

  constexpr status check_options(const auto& /*outputs*/) const {
    if (!options.start.stated()) return bad_option("the start token must be given");
    return validate_values(options.start, options.value, options.ignore);
  }

  status measure_row(const auto& rows, std::size_t row, std::size_t& /*count*/) const {
    return validate_stretches<From, everything>(rows, row, [&](const segment<element_of<From>>& part) {
      status outcome;
      if (part.resumes)
        outcome = validate_neighbour<T>(part, ignored(part.preceding) ? element_of<From>{} : part.preceding);
      for (std::size_t i = 0; !widens_to<element_of<From>, T> && outcome && i < part.length; ++i) {
        if (const auto target = part[i]; !ignored(target)) outcome = validate_each<T>(&target, 1);
      }
      return outcome.at(From::name);
    });
  }

  void write(const auto& job, auto out) const {
    T previous{};
    const auto on_tokens = [&](const auto& part, const place& at) {
      if (at.offset == 0) previous = part.resumes ? input_for(part.preceding) : *options.start;
      for (std::size_t i = 0; i < part.length; ++i) out[at.cell + i] = std::exchange(previous, input_for(part[i]));
    };
    job.template for_each_segment<everything>(From{}, on_tokens, [&](std::size_t cell, std::size_t count) {
      kernel::fill(out + cell, *options.value, count);
    });
  }

 private:
  [[nodiscard]] constexpr bool ignored([[maybe_unused]] element_of<From> target) const {
    if constexpr (number<element_of<From>>) {
      return fits<element_of<From>>(*options.ignore) && target == static_cast<element_of<From>>(*options.ignore);
    } else {
      return false;
    }
  }
  [[nodiscard]] constexpr T input_for(element_of<From> target) const {
    return ignored(target) ? *options.value : cast_to<T>(target);
  }
};

template <class To, class T, class WordIds, class Tags>
struct word_label_output : token_shaped<To, T, WordIds> {
  static_assert(about<(std::same_as<typename WordIds::kind, ragged<element_of<WordIds>>> &&
                       std::signed_integral<element_of<WordIds>>),
                      typename WordIds::key>,
                "unjag: word ids are a ragged of signed integers, negative on special tokens");
  static_assert(require_negative_fill<WordIds, !std::same_as<typename WordIds::anchor, typename WordIds::key>>());
  static_assert(about<std::same_as<typename Tags::kind, ragged<element_of<Tags>>>, typename Tags::key>,
                "unjag: word labels are a ragged of values");

  using reads = field_list<Tags>;

  word_label_options<T> options;

  constexpr status validate(const auto& job) const {
    const auto tags = job.column(Tags{});
    static_assert(about<contiguous_column<decltype(tags)>, typename Tags::key>,
                  "unjag: word labels can't be joined or packed; spread them in a map first");
    status outcome = validate_values(options.ignore);
    for_each_token(
        job,
        [&](const place& at, std::int64_t word, bool /*first*/) {
          if (word < 0 || !outcome) return;
          const auto row = tags[at.line];
          const auto index = static_cast<std::size_t>(word);
          outcome = std::cmp_less(word, row.size())
                        ? validate_each<T>(&row[index], 1)
                        : fault(errc::out_of_range, "there is no label for word %a among %e", row.size(), word);
          outcome = outcome.at(Tags::name, job.source_row(at.line));
        },
        [](std::size_t /*cell*/, std::size_t /*count*/) {});
    return outcome;
  }

  void write(const auto& job, auto out) const {
    const auto tags = job.column(Tags{});
    for_each_token(
        job,
        [&](const place& at, std::int64_t word, bool first) {
          const auto row = tags[at.line];
          const bool scored = static_cast<std::uint64_t>(word) < row.size() && (first || options.every_token);
          out[at.cell] = scored ? cast_to<T>(row[static_cast<std::size_t>(word)]) : *options.ignore;
        },
        [&](std::size_t cell, std::size_t count) { kernel::fill(out + cell, *options.ignore, count); });
    if constexpr (structured_column<decltype(job.column(WordIds{}))>) {
      if (options.once) ignore_repeats<WordIds>(job, out, *options.ignore);
    }
  }

 private:
  static constexpr void for_each_token(const auto& job, auto on_token, auto on_padding) {
    job.for_each_segment(
        WordIds{},
        [&](const auto& part, place at) {
          std::int64_t previous = part.mid_word && part.length != 0 ? part[0] : -1;
          for (std::size_t i = 0; i < part.length; ++i, ++at.cell) {
            const std::int64_t word = part.special ? -1 : part[i];
            on_token(at, word, std::exchange(previous, word) != word);
          }
        },
        on_padding);
  }
};

}  // namespace detail

/// The tokens as labels, with `ignore` on padding, on parts without loss, and where one document follows another.
template <class T = void, detail::any_field To, detail::any_field From>
constexpr auto causal_labels(To /*to*/, From /*from*/, const label_options<detail::element_for<T, To>>& options = {}) {
  return detail::causal_label_output<To, detail::element_for<T, To>, From>(options);
}

/// Each document of targets moved one to the right, behind `start`. An ignored target becomes the pad value.
template <class T = void, detail::any_field To, detail::any_field From>
constexpr auto decoder_inputs(To /*to*/, From /*targets*/, const decoder_options<detail::element_for<T, To>>& options) {
  return detail::decoder_input_output<To, detail::element_for<T, To>, From>{{}, options};
}

/// `tags[word_ids[t]]` for each token `t`.
template <class T = void, detail::any_field To, detail::any_field WordIds, detail::any_field Tags>
constexpr auto word_labels(To /*to*/, WordIds /*word_ids*/, Tags /*tags*/,
                           const word_label_options<detail::element_for<T, To>>& options = {}) {
  return detail::word_label_output<To, detail::element_for<T, To>, WordIds, Tags>{{}, options};
}

}  // namespace unjag
