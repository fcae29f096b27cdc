// Strings beside the tensors. The batch holds a copy: ranges first, then the letters.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "../forms/output.hpp"

namespace unjag {
namespace detail {

struct carried_strings {
  const consecutive* ranges;  ///< in bytes from the first range

  std::string_view operator[](std::size_t index) const {
    return {reinterpret_cast<const char*>(ranges) + ranges[index].first, ranges[index].count};
  }
};

struct carried_lists {
  const consecutive* ranges;  ///< of strings, whose ranges follow these

  list_view<carried_strings> operator[](std::size_t index) const {
    return {{ranges}, ranges[index].first, ranges[index].count};
  }
};

template <class To, class From>
struct carried_output {
  static_assert(about<text_kind<typename From::kind>, typename From::key>,
                "unjag: carried needs a field declared utf8 or ragged<utf8>");

  using field = To;
  using element_type = consecutive;
  using reads = field_list<From>;
  static constexpr bool counts = true;
  static constexpr bool lists = !std::same_as<typename From::kind, utf8>;

  static constexpr auto shape(const auto& layout) { return layout.per_row(); }

  static auto view(const consecutive* ranges, std::size_t rows) {
    return list_view(std::conditional_t<lists, carried_lists, carried_strings>{ranges}, 0, rows);
  }

  /// Counts the bytes after the rows' own ranges.
  static status measure_row(const auto& rows, std::size_t row, std::size_t& bytes) {
    const auto& column = column_of(rows, From{});
    if (repeats(column, row)) return {};
    for_each_string(column, row, [&](std::string_view text) {
      bytes = saturating_add(bytes, text.size() + (lists ? sizeof(consecutive) : 0));
    });
    return {};
  }

  /// Ranges are taken from the front of those bytes and letters from the back, until they meet.
  static void write(const auto& job, consecutive* ranges) {
    const auto column = job.column(From{});
    std::size_t next = job.rows.count;
    std::size_t letters = next * sizeof(consecutive) + job.layout.own;
    const auto keep = [&](std::string_view text) {
      const std::size_t count = smaller(text.size(), letters - next * sizeof(consecutive));
      std::copy_n(text.data(), count, reinterpret_cast<char*>(ranges) + (letters -= count));
      return consecutive{letters, count};
    };
    for (std::size_t row = 0; row < job.rows.count; ++row) {
      if (repeats(column, row)) {
        ranges[row] = ranges[row - 1];
      } else if constexpr (lists) {
        ranges[row] = {next, 0};
        for_each_string(column, row, [&](std::string_view text) {
          if ((next + 1) * sizeof(consecutive) > letters) return;
          consecutive& range = ranges[next++];
          range = keep(text);
          ++ranges[row].count;
        });
      } else {
        ranges[row] = keep(column[row]);
      }
    }
  }

 private:
  static void for_each_string(const auto& column, std::size_t row, auto visit) {
    if constexpr (lists) {
      for (const std::string_view text : column[row]) visit(text);
    } else {
      visit(column[row]);
    }
  }

  /// Neighbouring windows of a row show the same string, which is kept once. A user's function may reuse its buffer.
  template <class C>
  static bool repeats(const C& column, std::size_t row) {
    if (row == 0 || C::traits.calls_user) return false;
    const auto same = [](std::string_view a, std::string_view b) {
      return a.data() == b.data() && a.size() == b.size();
    };
    if constexpr (lists) {
      return std::ranges::equal(column[row], column[row - 1], same);
    } else {
      return same(column[row], column[row - 1]);
    }
  }
};

}  // namespace detail

/// A string, or a list of strings, for each row.
template <detail::any_field To, detail::any_field From = To>
constexpr auto carried(To /*to*/, From /*from*/ = {}) {
  return detail::carried_output<To, From>{};
}

}  // namespace unjag
