// `prefill_cursor`: feeds prompts to a decoder in chunks that fit a token budget.
#pragma once

#include <cstddef>
#include <utility>

#include "../../collate/layout/blank_rows.hpp"
#include "../../sequence/resumed.hpp"
#include "../plan/budget.hpp"

namespace unjag {
namespace detail {

/// The next token to be read.
struct prompt_place {
  std::size_t row = 0;
  std::size_t token = 0;
};

/// The cuts of one chunk, which covers consecutive prompts. Only the first prompt can start after its first token, and
/// only the last can stop before its end.
template <class Starts>
struct chunk_cuts {
  static constexpr column_traits traits = Starts::traits;
  static constexpr bool start_is_cached = false;

  prompt_place begin;
  prompt_place end;
  Starts starts;

  constexpr consecutive operator()(std::size_t row, std::size_t length) const {
    const std::size_t first = row == 0 ? begin.token : 0;
    return {first, (continues(row) ? end.token : larger(first, length)) - first};
  }
  constexpr status validate(std::size_t row, std::size_t length) const {
    return validate_still_there((*this)(row, length), length);
  }

  [[nodiscard]] constexpr std::size_t start(std::size_t row) const {
    return static_cast<std::size_t>(starts[begin.row + row]);
  }
  template <class Visit>
  constexpr void sources(std::size_t row, Visit& visit) const {
    visit(starts, begin.row + row, everything{});
  }

 private:
  [[nodiscard]] constexpr bool continues(std::size_t row) const { return begin.row + row == end.row; }
};

/// A fingerprint of a prompt, with which the cursor notices that the caller has moved or changed it.
struct prompt_mark {
  static constexpr std::size_t few = 16;

  const void* address = nullptr;
  std::uint64_t hash = 0;

  /// Hashes the first `few` and the last `few` of a row's first `count` tokens.
  template <class C>
  static prompt_mark of(const C& column, std::size_t row, std::size_t count) {
    prompt_mark made;
    for (const std::size_t first : {std::size_t{0}, larger(count, few) - few}) {
      for_each_segment(column, row, consecutive{first, smaller(count, few)}, [&](const segment_of<C>& part) {
        if (made.address == nullptr && part.length != 0 && !part.special) made.address = part.data;
        for (std::size_t i = 0; i < part.length; ++i) {
          if constexpr (std::integral<typename C::kind::element_type>) {
            made.hash = mix(made.hash, static_cast<std::uint64_t>(part[i]));
          }
        }
      });
    }
    return made;
  }
};

/// The default for `Start`: a column of zeros, so that every prompt starts at position 0.
using from_zero = blank_column<scalar<std::size_t>>;

}  // namespace detail

/// Cuts prompts into chunks of a token budget. `Start`, if given, is a scalar field with each prompt's first position.
template <detail::any_dataset D, detail::any_field Tokens, class Start = detail::from_zero>
  requires detail::any_field<Start> || std::same_as<Start, detail::from_zero>
class prefill_cursor {
 public:
  prefill_cursor(const D& prompts, Tokens /*tokens*/, token_budget budget, Start /*start*/ = {})
      : prompts_(prompts), limits_(detail::limits_from(budget.max_rows, budget.cells)) {}

  /// Whether all prompts have been fed. It is also false if they moved or changed, which the next chunk then reports.
  [[nodiscard]] bool done() const { return at_.row >= prompts_.size() && fed_.in_place(*this); }

  /// The same chunk until `commit`. It refers to the cursor. An empty prompt is an error: it has no last token.
  auto try_chunk() & {
    const status outcome = find_end();
    const std::size_t count = outcome ? end_.row - at_.row + (end_.token != 0 ? 1 : 0) : 0;
    const auto rows = detail::take_view(detail::lend_dataset(prompts_), detail::consecutive{at_.row, count},
                                        detail::context_of(prompts_));
    auto cut = detail::resume_group<Tokens>(rows, detail::chunk_cuts<decltype(starts())>{at_, end_, starts()});
    return detail::if_valid(outcome, std::move(cut));
  }

  /// The rows to feed next, until `commit`. They refer to the cursor. Throws if a prompt is empty or has changed.
  template <class = detail::this_build>
  [[nodiscard]] auto chunk() & {
    return try_chunk().value();
  }

  /// Moves past the last chunk that was given out.
  void commit() {
    at_ = end_;
    fed_ = feeding_;
  }

 private:
  static constexpr bool has_start = detail::any_field<Start>;

  /// Remembers the last token that was fed. The cursor holds a row index, which would silently point at another prompt
  /// if the caller erased an earlier one; `in_place` detects that.
  struct bookmark {
    detail::prompt_place end;  ///< one past that token, in its row
    detail::prompt_mark mark;
    std::size_t rows = 0;  ///< the number of prompts at the time
    bool finished = false;

    [[nodiscard]] bool in_place(const prefill_cursor& cursor) const {
      if (end.token == 0) return true;
      const auto& column = detail::column_of(cursor.prompts_, Tokens{});
      const bool fed_all = finished && end.row + 1 == rows;
      if (!detail::validate_size(cursor.prompts_) || cursor.prompts_.empty()) return fed_all;
      // Once all prompts are fed, the caller may erase earlier ones, so the last fed one is looked for at the end. If
      // something else is there, it could be a new prompt.
      const std::size_t row = detail::smaller(end.row, cursor.prompts_.size() - 1);
      if (row != end.row && !fed_all) return false;
      if (!detail::validate_length(column, row)) return finished;
      const std::size_t length = detail::row_length(column, row);
      if (length < end.token) return finished && length == 0;  // a finished prompt may be emptied
      if (!cursor.can_mark({row, end.token})) return finished;
      const auto now = detail::prompt_mark::of(column, row, end.token);
      return now.hash == mark.hash && (now.address == mark.address || cursor.prompts_.size() >= rows);
    }
  };

  [[nodiscard]] bool can_mark(detail::prompt_place end) const {
    const auto& column = detail::column_of(prompts_, Tokens{});
    constexpr std::size_t few = detail::prompt_mark::few;
    return detail::validate_row(column, end.row, detail::consecutive{0, few}) &&
           detail::validate_row(column, end.row, detail::consecutive{detail::larger(end.token, few) - few, few});
  }

  [[nodiscard]] auto starts() const {
    if constexpr (has_start) {
      static_assert(
          detail::about<std::integral<decltype(detail::column_of(prompts_, Start{})[0])>, typename Start::key>,
          "unjag: the start position is a scalar integer field");
      return detail::lend(detail::column_of(prompts_, Start{}));
    } else {
      return Start{};
    }
  }

  status find_end() {
    end_ = at_;
    feeding_ = fed_;
    UNJAG_TRY(limits_);
    UNJAG_TRY(detail::validate_size(prompts_));
    if (at_.token != 0 && at_.row < prompts_.size()) {
      UNJAG_TRY(validate_prompt(at_, 0));
    }
    if (!fed_.in_place(*this)) {
      return detail::fault(errc::source_changed, "the prompts moved or changed after the cursor had read them")
          .at(Tokens::name, fed_.end.row);
    }
    detail::prompt_place end = at_;
    bookmark last = fed_;
    for (auto room = static_cast<std::size_t>(limits_->cells);
         room != 0 && end.row < prompts_.size() && end.row - at_.row < limits_->rows;) {
      UNJAG_TRY(validate_prompt(end, room));
      const std::size_t left = detail::row_length(detail::column_of(prompts_, Tokens{}), end.row) - end.token;
      last = {{end.row, end.token + detail::smaller(left, room)}, {}, prompts_.size(), left <= room};
      end = left <= room ? detail::prompt_place{end.row + 1, 0} : detail::prompt_place{end.row, end.token + room};
      room -= detail::smaller(left, room);
    }
    if (end.row != at_.row || end.token != at_.token) {
      last.mark = detail::prompt_mark::of(detail::column_of(prompts_, Tokens{}), last.end.row, last.end.token);
    }
    end_ = end;
    feeding_ = last;
    return {};
  }

  /// Validates one prompt, and up to `count` of its tokens from `next` on.
  status validate_prompt(detail::prompt_place next, std::size_t count) const {
    const std::size_t source_row = prompts_.source_row(next.row);
    const detail::consecutive read{next.token, detail::smaller(count, detail::largest_size)};
    status outcome;
    D::schema::apply([&]<class... F>(F... fields) {
      (void)(detail::succeeds(
                 outcome,
                 detail::validate_row(detail::column_of(prompts_, fields), next.row, read).at(F::name, source_row)) &&
             ...);
    });
    UNJAG_TRY(outcome);
    const std::size_t length = detail::row_length(detail::column_of(prompts_, Tokens{}), next.row);
    if (length == 0) return detail::fault(errc::missing_value, "the prompt is empty").at(Tokens::name, source_row);
    if constexpr (has_start) {
      const auto start = starts()[next.row];
      if (!detail::fits<std::size_t>(start)) {
        return detail::fault(errc::out_of_range, "%a is no start position", 0, start).at(Start::name, source_row);
      }
    }
    return detail::validate_still_there({next.token, 1}, length).at(Tokens::name, source_row);
  }

  D prompts_;
  result<detail::batch_limits> limits_;
  detail::prompt_place at_;
  detail::prompt_place end_;
  bookmark fed_;
  bookmark feeding_;  ///< what `fed_` becomes on `commit`
};

}  // namespace unjag
