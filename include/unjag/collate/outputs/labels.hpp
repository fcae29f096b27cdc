// Training targets made from the tokens.
#pragma once

#include <cstddef>
#include <cstdint>

#include "../../source/parts.hpp"
#include "../output.hpp"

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
};

namespace detail {

/// For an output that reads the token before or after a chunk.
template <class T, class In>
constexpr status validate_neighbour(const segment<In>& part, const In& token) {
  if (part.knows_neighbours) return validate_elements<T>(&token, 1);
  return fault(errc::missing_value, "this chunk was changed, so the tokens around it are unknown; change its prompt");
}

/// The tokens that carry loss, one cell to the left with `shift`.
template <class T, class In>
struct as_labels {
  static constexpr bool skips = true;

  part_set parts;
  bool shift;
  bool ignore_first;

  UNJAG_INLINE auto operator()(const auto& runs, std::size_t run, std::size_t cell, std::size_t length) const {
    auto made = copied<T, In>{}(runs, run, cell, parts.contains(runs.tag(run).part()) ? length : 0);
    // A document's first token must not be learnt from the document before it.
    const bool follows_another = runs.flat || runs.document(run) != 0;
    const std::size_t skipped =
        (shift || ignore_first || follows_another) && runs.membership(run).offset == 0 && made.length != 0;
    made.brush.from += made.repeats ? 0 : skipped;
    made.cell += skipped - (shift && made.length != 0 ? 1 : 0);
    made.length -= skipped;
    return made;
  }
};

template <class To, class T, class From>
struct causal_label_output : sequence_output<To, T, From> {
  static_assert(require_single_values<From>());

  using painted = From;

  label_options<T> options;

  constexpr status validate(const auto& job) const {
    constexpr bool structured = structured_column<decltype(job.column(From{}))>;
    UNJAG_TRY(validate_choice(options.parts, structured || job.layout.tokens == 0 ? part_set::capacity : 1));
    UNJAG_TRY(validate_values(options.ignore));
    status outcome = validate_tokens<T>(job, From{});
    if constexpr (structured) {
      if (options.parts.contains(0) && !job.layout.chunked) return outcome;
      job.for_each_segment(From{}, [&](const auto& part, const place& at) {
        if (!outcome || part.length == 0) return;
        outcome = validate_present(options.parts, part.parts);
        if (options.once && (part.resumes || part.continues) && (part.follows_window || part.precedes_window))
          outcome = bad_option("scoring each token once needs whole windows, not chunks of them; or set once = false");
        if (outcome && options.shift && part.continues) outcome = validate_neighbour<T>(part, part.following);
        outcome = job.blame(outcome, {}, part, at.line);
      });
    }
    return outcome;
  }

  UNJAG_INLINE void paint_runs(const auto& runs, const auto& canvas) const {
    canvas.paint(runs, *options.ignore,
                 as_labels<T, element_of<From>>{options.parts, options.shift, options.ignore_first});
  }

  template <class Job>
    requires(Job::template runs_of<From>::structured)
  void write(const Job& job, T* out) const {
    if (options.once) ignore_repeats(job, out);
    if (options.shift && job.layout.chunked) label_chunk_ends(job, out);
  }

 private:
  /// An overlap is scored in the window that ends with it, where it has more context. Of what is joined to every
  /// window, the part before is scored in the first window, and the part after in the last.
  void ignore_repeats(const auto& job, T* out) const {
    bool met_window = false;
    bool more_windows = false;
    job.for_each_segment(From{}, [&](const piece& part, const place& at) {
      const auto ignore = [&](std::size_t first, std::size_t end) {  // tokens of the document
        const std::size_t shift = options.shift ? 1 : 0;
        for (std::size_t i = larger(first, shift); i < end; ++i) out[at.cell - at.offset + i - shift] = *options.ignore;
      };
      if (at.offset == 0) met_window = more_windows = false;
      if (part.follows_window || part.precedes_window) {
        const bool repeats_opening = !std::exchange(met_window, true) && part.follows_window;
        ignore(repeats_opening ? 0 : at.offset, at.offset + smaller(part.overlap, part.length));
        more_windows = part.precedes_window;
      } else if (more_windows) {
        ignore(at.offset, at.offset + part.length);
      }
    });
  }

  /// The last target of a chunk is in the next one.
  void label_chunk_ends(const auto& job, T* out) const {
    job.for_each_document(From{}, [&](const auto& head, const place& at, std::size_t length) {
      if (length != 0 && head.continues && options.parts.contains(head.next_part)) {
        out[at.cell + length - 1] = static_cast<T>(head.following);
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
    status outcome = validate_values(options.start, options.value, options.ignore);
    if constexpr (structured_column<decltype(job.column(From{}))> || !widens_to<element_of<From>, T>) {
      job.for_each_segment(From{}, [&](const auto& part, const place& at) {
        if (!outcome || part.length == 0) return;
        if (part.resumes)
          outcome = validate_neighbour<T>(part, ignored(part.preceding) ? element_of<From>{} : part.preceding);
        for (std::size_t i = 0; !widens_to<element_of<From>, T> && outcome && i < part.length; ++i) {
          if (const auto target = part[i]; !ignored(target)) outcome = validate_elements<T>(&target, 1);
        }
        outcome = job.blame(outcome, From::name, part, at.line);
      });
    }
    return outcome;
  }

  void write(const auto& job, T* out) const {
    T previous{};
    const auto on_tokens = [&](const auto& part, const place& at) {
      if (at.offset == 0) previous = part.resumes ? input_for(part.preceding) : *options.start;
      for (std::size_t i = 0; i < part.length; ++i) out[at.cell + i] = std::exchange(previous, input_for(part[i]));
    };
    job.for_each_segment(From{}, on_tokens,
                         [&](std::size_t cell, std::size_t count) { job.fill(out + cell, *options.value, count); });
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
    return ignored(target) ? *options.value : static_cast<T>(target);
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
        [&](std::size_t cell, std::size_t count) { job.fill(out + cell, *options.ignore, count); });
  }

 private:
  static constexpr void for_each_token(const auto& job, auto on_token, auto on_padding) {
    job.for_each_segment(
        WordIds{},
        [&](const auto& part, place at) {
          std::int64_t previous = part.mid_word ? part[0] : -1;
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
