// One chain of operations, applied to a dataset and to the model side by side.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model.hpp"

using token_table = uj::table<col::ids, col::tags>;

/// A copy of any rows has this one type, so chains of any depth are a few functions.
using copied_rows = decltype(uj::concat(uj::truncate(std::declval<token_table>(), col::ids, {})));

struct trial {
  explicit trial(unsigned seed) : roll(seed) {}

  dice roll;
  int rows = 5;     ///< that a source has, about
  int longest = 9;  ///< of its rows
  int room = 8;     ///< the most that an operation is given as a length

  plain::rows model;
  std::uint64_t epoch = 0;
  copied_rows copy;    ///< what the last step made
  bool ended = false;  ///< an operation didn't apply to the rows or rightly refused them, or the model can't go on
  bool refused = false;
  bool may_be_split = false;   ///< into windows, or among packs
  bool may_be_copied = false;  ///< by `take` or `flat_map`

  std::string history;
  std::string fault;  ///< the first

  void expect(bool holds, std::string_view what) {
    if (!holds && fault.empty()) fault = history + ": " + std::string(what);
  }
  /// Takes the model's next rows. If there are none, the operation must have refused too.
  bool goes_on(const std::optional<plain::rows>& next, const std::string& message) {
    expect(next.has_value() == (message == "no error"), message);
    ended = refused = !next;
    if (next) model = *next;
    return next && fault.empty();
  }
  std::size_t length(int least = 1) { return roll.size(std::max(least, room / 4), room); }
};

/// The data of a source.
struct sample {
  struct line {
    plain::values ids;
    plain::values tags;
  };
  std::vector<line> lines;
  plain::rows model;

  explicit sample(trial& run);
  [[nodiscard]] token_table table() const;
};

/// Begins a chain, or goes on from `trial::copy`.
struct step {
  const char* source;  ///< the name of the rows that it starts from
  void (*run)(trial&);
};
using steps = std::vector<step>;

steps from_tables();
steps from_borrowed_rows();
steps from_joined_rows();
steps single_operations();
steps pairs_after_cuts();
steps pairs_after_others();
