// The results for a terminal, and as JSON.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <nlohmann/json.hpp>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "comparison.hpp"
#include "row_mask.hpp"
#include "text.hpp"

namespace bench {

/// To three figures, in the unit that suits.
inline std::string duration(std::optional<double> seconds) {
  if (!seconds) return "-";
  double amount = *seconds;
  const char* unit = " s";
  for (const char* smaller : {" ms", " us", " ns"}) {
    if (amount >= 1) break;
    amount *= 1000;
    unit = smaller;
  }
  return decimal(amount, amount < 10 ? 2 : amount < 100 ? 1 : 0) + unit;
}

inline std::string speed(const comparison& found, std::optional<double> seconds) {
  return seconds ? grouped(static_cast<std::uint64_t>(
                       std::round(static_cast<double>(found.tokens_kept()) / *seconds / 1e6)))
                 : "-";
}

/// Words on the left in the first two columns, and figures on the right in the rest.
inline void print_table(std::ostream& out, const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      out << "  " << (i < 2 ? std::left : std::right) << std::setw(static_cast<int>(widths[i])) << row[i];
    }
    out << '\n';
  }
}

inline void print_arrival(std::ostream& out, const comparison& found) {
  const strategy& arrival = found.arrival();
  out << "First batch\n"
      << found.first_batch << "\nBatches of " << arrival.summary << ": " << counted(found.tokens_kept(), "token")
      << " in " << counted(arrival.cells, "cell") << ", " << percent(arrival.padding) << " padding\n";
  if (found.hand_seconds && arrival.collate_seconds) {
    const auto row = [&](const char* name, double seconds) {
      return std::vector<std::string>{name, duration(seconds / static_cast<double>(arrival.batches)) + " a batch",
                                      speed(found, seconds) + " million tokens/s"};
    };
    print_table(out, {row("unjag", *arrival.collate_seconds), row("hand loop", *found.hand_seconds)});
    out << "  unjag runs at " << decimal(*found.hand_seconds / *arrival.collate_seconds, 2)
        << " times the hand loop's speed.\n";
  }
  out << "  Every cell equals the hand loop's.\n";
}

inline void print_strategies(std::ostream& out, const comparison& found) {
  std::vector<std::vector<std::string>> rows{
      {"strategy", "", "batches", "cells", "padding", "tokens cut", "plan", "collate", "M tokens/s"}};
  for (const strategy& one : found.strategies) {
    rows.push_back({one.name + (one.shares_rows ? " *" : ""), one.summary, grouped(one.batches), grouped(one.cells),
                    percent(one.padding), grouped(found.tokens_cut), duration(one.plan_seconds),
                    duration(one.collate_seconds), speed(found, one.collate_seconds)});
  }
  print_table(out, rows);
  out << "  * Sequences share a row, so the model's attention must keep them apart.\n";
}

/// What a reader must know before trusting the figures.
inline std::vector<std::string> notes_on(const settings& given, const comparison& found) {
  std::vector<std::string> notes;
  if (given.reading.lengths) notes.emplace_back("The file gives only lengths, so the ids are made up.");
  if (found.rows_with_mask != 0) {
    notes.push_back(concat("Used the ", printable(mask_name_for(given.reading.field)), " of ",
                           counted(found.rows_with_mask, "row"), ", and left out ",
                           counted(found.padding_removed, "cell"), " of padding."));
  }
  if (found.lengths.size() > 1 && found.lengths.front() == found.lengths.back()) {
    notes.push_back("Warning: every row has the same length, " + grouped(found.lengths.back()) +
                    ". If the rows are already padded, that padding counts as tokens here; save them unpadded, or "
                    "with an attention_mask.");
  }
  return notes;
}

inline std::string text_report(const std::string& source, const settings& given, const comparison& found) {
  std::ostringstream out;
  out << source << ": " << counted(found.lengths.size(), "row") << ", " << counted(found.tokens, "token")
      << "\nRow lengths: shortest " << grouped(found.lengths.front()) << ", median " << grouped(found.median_length())
      << ", longest " << grouped(found.lengths.back()) << '\n';
  for (const std::string& note : notes_on(given, found)) out << note << '\n';
  if (given.max_length) {
    out << "A maximum length of " << grouped(*given.max_length) << " cuts " << counted(found.tokens_cut, "token")
        << " from " << counted(found.rows_cut, "row") << '\n';
  }
  print_arrival(out << '\n', found);
  print_strategies(out << "\nStrategies, with times for all the rows\n", found);
  const strategy& shown = found.named(given.code.value_or(found.best().name));
  out << "\nBest for any model: " << found.best().name << ", with " << percent(found.best().padding)
      << " padding. The C++ for " << shown.name << (given.code ? "" : " (--code shows another)") << ":\n\n"
      << shown.code;
  return out.str();
}

inline std::string json_report(const std::string& source, const settings& given, const comparison& found) {
  using json = nlohmann::json;
  const auto or_null = [](const auto& maybe) { return maybe ? json(*maybe) : json(); };
  json strategies = json::array();
  for (const strategy& one : found.strategies) {
    strategies.push_back({{"name", one.name},
                          {"summary", one.summary},
                          {"shares_rows", one.shares_rows},
                          {"batches", one.batches},
                          {"packs", or_null(one.packs)},
                          {"cells", one.cells},
                          {"padding", one.padding},
                          {"tokens_cut", found.tokens_cut},
                          {"plan_seconds", or_null(one.plan_seconds)},
                          {"collate_seconds", or_null(one.collate_seconds)},
                          {"code", one.code}});
  }
  const json all{
      {"source", source},
      {"field", given.reading.column()},
      {"rows", found.lengths.size()},
      {"tokens", found.tokens},
      {"rows_with_mask", found.rows_with_mask},
      {"padding_removed", found.padding_removed},
      {"notes", notes_on(given, found)},
      {"rows_cut", found.rows_cut},
      {"lengths",
       {{"shortest", found.lengths.front()}, {"median", found.median_length()}, {"longest", found.lengths.back()}}},
      {"batch_size", given.batch_size},
      {"budget", found.budget},
      {"max_length", or_null(given.max_length)},
      {"pack_length", found.pack_length},
      {"hand_loop_seconds", or_null(found.hand_seconds)},
      {"best", found.best().name},
      {"strategies", strategies}};
  return all.dump(2, ' ', false, json::error_handler_t::replace) + '\n';
}

}  // namespace bench
