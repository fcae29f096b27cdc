// Strings beside the tensors. The batch holds a copy: ranges first, then the letters.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "../output.hpp"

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
  static constexpr bool lists = !std::same_as<typename From::kind, utf8>;

  static constexpr auto shape(const auto& layout) { return layout.per_row(); }

  static auto view(const consecutive* ranges, std::size_t rows) {
    return list_view(std::conditional_t<lists, carried_lists, carried_strings>{ranges}, 0, rows);
  }

  static std::size_t extra_bytes(const auto& job) {
    std::size_t bytes = 0;
    for_each_string(job, [&](std::string_view text, bool repeated) {
      bytes = saturating_add(bytes, (repeated ? 0 : text.size()) + (lists ? sizeof(consecutive) : 0));
    });
    return bytes;
  }

  void write(const auto& job, consecutive* ranges) const {
    std::size_t next = lists ? job.rows.count : 0;
    std::size_t all_ranges = job.rows.count;
    if constexpr (lists) {
      for (std::size_t row = 0; row < job.rows.count; ++row) {
        ranges[row] = {all_ranges, job.column(From{})[row].size()};
        all_ranges += ranges[row].count;
      }
    }
    consecutive last{all_ranges * sizeof(consecutive), 0};
    for_each_string(job, [&](std::string_view text, bool repeated) {
      if (!repeated) {
        last = {last.first + last.count, text.size()};
        std::copy(text.begin(), text.end(), reinterpret_cast<char*>(ranges) + last.first);
      }
      ranges[next++] = last;
    });
  }

 private:
  /// Neighbouring windows of a row show the same string, which is kept once.
  static void for_each_string(const auto& job, auto visit) {
    const auto column = job.column(From{});
    std::string_view last;
    const auto one = [&](std::string_view text) {
      visit(text, !text.empty() && text.data() == last.data() && text.size() == last.size());
      last = text;
    };
    for (std::size_t row = 0; row < job.rows.count; ++row) {
      if constexpr (lists) {
        for (const std::string_view text : column[row]) one(text);
      } else {
        one(column[row]);
      }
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
