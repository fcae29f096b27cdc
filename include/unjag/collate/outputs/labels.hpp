// Training targets made from the tokens.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../../source/parts.hpp"
#include "../output.hpp"

namespace unjag {

template <element T>
struct label_options {
  part_set parts = part_set::all();  ///< those that carry loss
  bool shift = false;                ///< label each token with the next, for models that don't shift
  detail::option<T> ignore = -100;
};

template <element T>
struct decoder_options {
  detail::option<T> start{};  ///< required
  detail::option<T> value{};  ///< the pad value
};

template <element T>
struct word_label_options {
  bool every_token = false;  ///< label all of a word's tokens, not only its first
  detail::option<T> ignore = -100;
};

namespace detail {

template <class To, class T, class From>
struct causal_label_output : sequence_output<To, T, From> {
  static_assert(require_single_values<From>());

  label_options<T> options;

  constexpr status validate(const auto& job) const {
    UNJAG_TRY(validate_choice(options.parts, segmented_column<decltype(job.column(From{}))> ? part_set::capacity : 1));
    UNJAG_TRY(validate_values(options.ignore));
    return validate_tokens<T>(job, From{});
  }

  void write(const auto& job, T* out) const {
    const T ignore = *options.ignore;
    job.write_segments(From{}, out, ignore, [&](const auto& part, const place& at) {
      if (part.length == 0) return;
      // A document's first token must not be learnt from the document before it.
      const bool follows_another = job.layout.flat || at.document != 0;
      const std::size_t skipped = at.offset == 0 && (options.shift || follows_another) ? 1 : 0;
      T* const first = out + at.cell + skipped - (options.shift ? 1 : 0);
      if (options.parts.contains(part.part)) {
        job.write_tokens(first, part, 1, skipped);
      } else {
        job.write_run(first, kernel::fill<T>{ignore}, part.length - skipped);
      }
      if (options.shift) {
        out[at.cell + part.length - 1] = ignore;  // until the next segment has something to say
      } else if (skipped != 0) {
        out[at.cell] = ignore;
      }
    });
  }
};

template <class To, class T, class From>
struct decoder_input_output : sequence_output<To, T, From> {
  static_assert(require_single_values<From>());

  decoder_options<T> options;

  constexpr status validate(const auto& job) const {
    if (!options.start.stated()) return bad_option("the start token must be given");
    UNJAG_TRY(validate_values(options.start, options.value));
    return validate_tokens<T>(job, From{});
  }

  void write(const auto& job, T* out) const {
    T previous{};
    job.write_segments(From{}, out, *options.value, [&](auto part, const place& at) {
      if (part.length == 0) return;
      out[at.cell] = at.offset == 0 ? *options.start : previous;
      --part.length;
      previous = static_cast<T>(part[part.length]);
      job.write_tokens(out + at.cell + 1, part);
    });
  }
};

template <class To, class T, class WordIds, class Tags>
struct word_label_output : sequence_output<To, T, WordIds> {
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
                        ? validate_elements<T>(&row[index], 1)
                        : fault(errc::out_of_range, "there is no label for word %a among %e", row.size(), word);
          outcome = outcome.at(Tags::name, job.source_row(at.line));
        },
        [](std::size_t /*cell*/, std::size_t /*count*/) {});
    return outcome;
  }

  void write(const auto& job, T* out) const {
    const auto tags = job.column(Tags{});
    for_each_token(
        job,
        [&](const place& at, std::int64_t word, bool first) {
          out[at.cell] = word >= 0 && (first || options.every_token)
                             ? static_cast<T>(tags[at.line][static_cast<std::size_t>(word)])
                             : *options.ignore;
        },
        [&](std::size_t cell, std::size_t count) {
          job.write_run(out + cell, kernel::fill<T>{*options.ignore}, count);
        });
  }

 private:
  static constexpr void for_each_token(const auto& job, auto on_token, auto on_padding) {
    std::int64_t previous = -1;
    job.for_each_segment(
        WordIds{},
        [&](const auto& part, place at) {
          if (at.offset == 0) previous = -1;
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
  return detail::causal_label_output<To, detail::element_for<T, To>, From>{{}, options};
}

/// Each document of targets moved one to the right, behind `start`.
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
