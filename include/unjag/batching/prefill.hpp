#pragma once

#include <cstddef>
#include <utility>

#include "../sequence/clipped.hpp"
#include "budget.hpp"

namespace unjag {
namespace detail {

/// The next token to be read.
struct prompt_place {
  std::size_t row = 0;
  std::size_t token = 0;
};

/// Consecutive prompts, of which only the first can start late and only the last end early.
template <class Starts>
struct chunk_cuts {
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

  constexpr void mark(std::size_t row, piece& part) const {
    part.position = saturating_add(static_cast<std::size_t>(starts[begin.row + row]), row == 0 ? begin.token : 0);
    part.continues = continues(row);
  }

 private:
  [[nodiscard]] constexpr bool continues(std::size_t row) const { return begin.row + row == end.row; }
};

struct from_zero {
  constexpr std::size_t operator[](std::size_t /*row*/) const { return 0; }
};

}  // namespace detail

/// Cuts prompts into chunks of a token budget. `Start`, if given, is a scalar field with each prompt's first position.
template <detail::any_dataset D, detail::any_field Tokens, class Start = detail::from_zero>
  requires detail::any_field<Start> || std::same_as<Start, detail::from_zero>
class prefill_cursor {
 public:
  prefill_cursor(const D& prompts, Tokens /*tokens*/, token_budget budget, Start /*start*/ = {})
      : prompts_(prompts), limits_(detail::limits_from(budget.max_rows, budget.cells)) {}

  [[nodiscard]] bool done() const { return at_.row >= prompts_.size(); }

  /// The same chunk until `commit`. It refers to the cursor. An empty prompt is an error: it has no last token.
  auto try_chunk() & {
    const status outcome = find_end();
    const std::size_t count = outcome ? end_.row - at_.row + (end_.token != 0 ? 1 : 0) : 0;
    const auto rows =
        detail::take_view(detail::lend_dataset(prompts_), detail::consecutive{at_.row, count}, prompts_.epoch());
    auto cut = detail::clip_group<Tokens>(rows, detail::chunk_cuts<decltype(starts())>{at_, end_, starts()});
    return detail::if_valid(outcome, std::move(cut));
  }
  template <class = detail::this_build>
  [[nodiscard]] auto chunk() & {
    return try_chunk().value();
  }

  /// Moves past the last chunk that was given out.
  void commit() { at_ = end_; }

 private:
  static constexpr bool has_start = detail::any_field<Start>;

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
    UNJAG_TRY(limits_);
    UNJAG_TRY(detail::validate_size(prompts_));
    detail::prompt_place end = at_;
    for (auto room = static_cast<std::size_t>(limits_->cells);
         room != 0 && end.row < prompts_.size() && end.row - at_.row < limits_->rows;) {
      UNJAG_TRY(validate_prompt(end));
      const std::size_t left = detail::row_length(detail::column_of(prompts_, Tokens{}), end.row) - end.token;
      end = left <= room ? detail::prompt_place{end.row + 1, 0} : detail::prompt_place{end.row, end.token + room};
      room -= detail::smaller(left, room);
    }
    end_ = end;
    return {};
  }

  status validate_prompt(detail::prompt_place next) const {
    UNJAG_TRY(detail::validate_fields(prompts_, typename D::schema{}, next.row, next.row + 1));
    const std::size_t source_row = prompts_.source_row(next.row);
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
};

}  // namespace unjag
