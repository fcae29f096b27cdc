// Takes one length from each record of CSV or TSV.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "csv_parser.hpp"
#include "json_events.hpp"
#include "length_column.hpp"

namespace bench {

struct csv_header {
  char delimiter = ',';
  std::size_t record = 0;  ///< those before it are a title
  std::vector<std::string> names;
};

/// The header is the first record that names the column, with the delimiter that gives it the most cells. If there is
/// none, this is the record that looks most like one.
inline csv_header find_header(std::string_view start, const length_column& column) {
  const auto merit = [&](const std::vector<std::string>& cells) {
    return std::pair(std::ranges::any_of(cells, [&](const std::string& cell) { return column.is_named(cell); }),
                     std::ranges::count_if(cells, [](const std::string& cell) { return !cell.empty(); }));
  };
  csv_header best;
  auto best_merit = merit(best.names);
  for (const char delimiter : {',', ';', '\t', '|'}) {
    csv_header next{delimiter, 0, {}};
    csv_parser parser(delimiter, [&](std::string_view cell) { next.names.emplace_back(cell); });
    for (std::size_t i = 0; i <= start.size(); ++i) {
      if ((i < start.size() ? parser.feed(start[i]) : parser.finish()) != csv_parser::event::end_of_record) continue;
      if (const auto found = merit(next.names); found > best_merit) std::tie(best, best_merit) = std::tie(next, found);
      next = {delimiter, next.record + 1, {}};
    }
  }
  return best;
}

class csv_lengths {
 public:
  csv_lengths(length_column& column, byte_source& source)
      : column_(column),
        source_(source),
        header_(find_header(source.ahead(), column)),
        wanted_(place_in_header()),
        parser_(header_.delimiter, [this](std::string_view cell) { note(cell); }) {}

  void read_all() {
    for (auto byte = source_.begin(); byte != source_.end();) {
      const char next = *byte;
      ++byte;
      if (next != '\r' && next != '\n' && next != ' ' && next != '\t' && !std::exchange(open_, true))
        source_.open_row();
      handle(parser_.feed(next));
    }
    handle(parser_.finish());
  }

 private:
  [[nodiscard]] std::size_t place_in_header() const {
    const auto is_named = [&](const std::string& name) { return column_.is_named(name); };
    const auto count = std::ranges::count_if(header_.names, is_named);
    if (count == 1)
      return static_cast<std::size_t>(std::ranges::find_if(header_.names, is_named) - header_.names.begin());
    if (count > 1) throw bad_input("it has several columns named " + column_.quoted_name());
    name_list names;
    for (const std::string& name : header_.names) names.add(name);
    throw bad_input("it has no column " + column_.quoted_name() + "; " + names.offer("--lengths"));
  }

  void note(std::string_view cell) {
    if (cells_ == 0) label_ = cell;
    if (cells_++ == wanted_) value_ = cell;
    if (!trimmed(cell).empty()) filled_ = cells_;
  }

  void handle(csv_parser::event event) {
    if (event == csv_parser::event::nothing) return;
    if (event == csv_parser::event::misplaced_quote) {
      source_.fail(
          "a quote is misplaced or not closed; a cell with a quote in it must be quoted, and that quote doubled");
    }
    if (record_ == header_.record) parser_.require_proper_quotes();
    if (record_++ > header_.record && filled_ != 0) take_length();
    cells_ = filled_ = 0;
    open_ = false;
    source_.close_row();
  }

  /// A delimiter in a cell without quotes would move the column, and a cell that is left out would too.
  void take_length() {
    const auto is_filled = [](const std::string& name) { return !name.empty(); };
    const auto named = static_cast<std::size_t>(header_.names.rend() -
                                                std::find_if(header_.names.rbegin(), header_.names.rend(), is_filled));
    if (filled_ > header_.names.size() || cells_ < named) {
      source_.fail("it has " + counted(cells_, "cell") + ", but the header has " + grouped(header_.names.size()));
    }
    column_.add(value_);
    const auto says = [&](std::string_view word) { return !std::ranges::search(label_, word, same_letter).empty(); };
    if (column_.last_is_sum_of_rest() && label_.size() < 16 && (says("total") || says("sum"))) {
      source_.fail("it is the total of the rows above; remove it");
    }
  }

  length_column& column_;
  byte_source& source_;
  csv_header header_;
  std::size_t wanted_;
  csv_parser parser_;

  // Of the present record
  std::size_t record_ = 0;
  std::size_t cells_ = 0;
  std::size_t filled_ = 0;  ///< the cells up to the last that isn't empty
  std::string label_;       ///< the first cell
  std::string value_;
  bool open_ = false;
};

}  // namespace bench
