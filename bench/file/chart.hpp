// The length histogram and each strategy's padding, side by side in one SVG.
#pragma once

#include <algorithm>
#include <cstddef>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "comparison.hpp"
#include "printable.hpp"
#include "text.hpp"

namespace bench {

class svg {
 public:
  static constexpr const char* ink = "#222";
  static constexpr const char* faint = "#666";

  svg(int width, int height) {
    out_ << "<svg xmlns='http://www.w3.org/2000/svg' width='" << width << "' height='" << height << "' viewBox='0 0 "
         << width << ' ' << height << "' font-family='sans-serif'>\n";
    box(0, 0, width, height, "#fff");
  }

  void box(double x, double y, double width, double height, const char* colour) {
    out_ << "<rect x='" << x << "' y='" << y << "' width='" << width << "' height='" << height << "' fill='" << colour
         << "'/>\n";
  }

  /// `words` are valid UTF-8 with no control character.
  void text(double x, double y, std::string words, const char* anchor = "start", const char* colour = ink,
            int size = 12) {
    using swap = std::pair<std::string_view, std::string_view>;
    // XML has no way to write the last two.
    for (const auto& [from, to] : {swap{"&", "&amp;"}, swap{"<", "&lt;"}, swap{">", "&gt;"}, swap{"\xef\xbf\xbe", "?"},
                                   swap{"\xef\xbf\xbf", "?"}}) {
      for (auto at = words.find(from); at != std::string::npos; at = words.find(from, at + to.size())) {
        words.replace(at, from.size(), to);
      }
    }
    out_ << "<text x='" << x << "' y='" << y << "' text-anchor='" << anchor << "' fill='" << colour << "' font-size='"
         << size << "'>" << words << "</text>\n";
  }

  [[nodiscard]] std::string finish() const { return out_.str() + "</svg>\n"; }

 private:
  std::ostringstream out_;
};

namespace chart {

inline constexpr double top = 110, bottom = 350;
inline constexpr const char *blue = "#3b75af", *grey = "#a9b4c0", *orange = "#d9730d", *rule = "#e3e3e3";

/// The least of 1, 2, 5, 10, 20... that passes `extent` within `steps` steps.
inline std::size_t round_step(std::size_t extent, std::size_t steps) {
  for (std::size_t power = 1;; power *= 10) {
    for (const std::size_t step : {power, 2 * power, 5 * power}) {
      if (step * steps > extent) return step;
    }
  }
}

inline double share(std::size_t part, std::size_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

inline void draw_lengths(svg& image, const comparison& found, std::optional<std::size_t> max_length) {
  constexpr double left = 80, width = 390;
  const std::size_t bin = round_step(found.lengths.back(), 60);
  std::vector<std::size_t> counts(found.lengths.back() / bin + 1);
  for (const std::size_t length : found.lengths) ++counts[length / bin];
  const std::size_t x_end = counts.size() * bin;
  const std::size_t y_step = round_step(std::ranges::max(counts), 5);
  const std::size_t y_end = (std::ranges::max(counts) / y_step + 1) * y_step;
  const auto x_of = [&](std::size_t length) { return left + width * share(length, x_end); };
  const auto y_of = [&](std::size_t rows) { return bottom - (bottom - top) * share(rows, y_end); };

  image.text(24, top - 20, "Rows by length", "start", svg::ink, 14);
  for (std::size_t rows = 0; rows <= y_end; rows += y_step) {
    image.box(left, y_of(rows), width, 1, rule);
    image.text(left - 8, y_of(rows) + 4, grouped(rows), "end", svg::faint);
  }
  for (std::size_t length = 0; length <= x_end; length += round_step(x_end, 6)) {
    image.box(x_of(length), bottom, 1, 5, svg::faint);
    image.text(x_of(length), bottom + 19, grouped(length), "middle", svg::faint);
  }
  image.text(left + width / 2, bottom + 40, "tokens in a row, in bins of " + grouped(bin), "middle", svg::faint);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    // A lone outlier stays visible: it is what pads its batch.
    const double height = std::max(bottom - y_of(counts[i]), 1.5);
    if (counts[i] != 0) image.box(x_of(i * bin), bottom - height, x_of(bin) - left - 1, height, blue);
  }
  if (found.rows_cut != 0) {
    image.box(x_of(*max_length), top, 1.5, bottom - top, orange);
    image.text(x_of(*max_length), top - 5, "cut at " + grouped(*max_length), "middle", orange);
  }
}

inline void draw_padding(svg& image, const comparison& found) {
  constexpr double left = 600, width = 170;
  const double pitch = (bottom - top) / static_cast<double>(found.strategies.size());
  const double most = std::max(0.01, std::ranges::max(found.strategies, {}, &strategy::padding).padding);
  image.text(520, top - 20, "Padding, as a share of the cells", "start", svg::ink, 14);
  double y = top;
  for (const strategy& one : found.strategies) {
    const double length = width * one.padding / most;
    image.text(left - 8, y + 19, one.name + (one.shares_rows ? " *" : ""), "end");
    image.box(left, y + 5, length, pitch - 10, &one == &found.best() ? orange : one.shares_rows ? grey : blue);
    image.text(left + length + 6, y + 19, percent(one.padding) + " in " + counted(one.batches, "batch"));
    y += pitch;
  }
  image.box(left - 1, top, 1, bottom - top, svg::faint);
  image.text(520, bottom + 22, "Best for any model: " + found.best().name, "start", orange);
  image.text(520, bottom + 40, "* The model must keep sequences that share a row apart.", "start", svg::faint);
}

}  // namespace chart

inline std::string svg_report(const std::string& source, const settings& given, const comparison& found) {
  svg image(960, 410);
  image.text(24, 32, source, "start", svg::ink, 17);
  image.text(24, 54,
             concat(printable(given.reading.column()), ": ", counted(found.lengths.size(), "row"), ", ",
                    counted(found.tokens, "token"), "; batch size ", grouped(given.batch_size), ", budget ",
                    grouped(found.budget), ", packs of ", grouped(found.pack_length)),
             "start", svg::faint);
  chart::draw_lengths(image, found, given.max_length);
  chart::draw_padding(image, found);
  return image.finish();
}

}  // namespace bench
