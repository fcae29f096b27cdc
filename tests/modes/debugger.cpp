// Prints each variable's name and the text that gdb must give for it, and then stops. See debugger.py.
#include <array>
#include <cstdint>
#include <iostream>
#include <unjag/features.hpp>
#include <unjag/interop/print.hpp>
#include <unjag/serving.hpp>
#include <vector>

namespace uj = unjag;
using uj::named;

constexpr uj::field<"ids", uj::ragged<std::int32_t>> ids;
constexpr uj::field<"path", uj::ragged<float, 2>> path;
constexpr uj::field<"choices", uj::ragged<uj::ragged<std::int8_t>>> choices;
constexpr uj::field<"box", uj::dense<float, 2>> box;
constexpr uj::field<"title", uj::utf8> title;
constexpr uj::field<"pages", uj::ragged<std::int32_t>> pages;
constexpr uj::field<"photo", uj::image<std::uint8_t, 3>> photo;

struct own_output {
  using field = uj::field<"own", uj::scalar<int>>;
  using element_type = int;
  static constexpr auto shape(const auto& /*layout*/) { return std::array<std::size_t, 1>{1}; }
  static void write(const auto& /*job*/, element_type* out) { *out = 1; }
};

void stop_here() {}

#define SHOW(variable, expected) \
  std::cout << "@" #variable "\n" << expected << '\n'  // NOLINT(bugprone-macro-parentheses)

int main() {  // NOLINT(bugprone-exception-escape)
  const uj::table rows{ids = {{1, 2, 3}, {4}},         path = {{{1, 2}}, {{3, 4}, {5, 6.5}}},
                       choices = {{{1}, {-2, 3}}, {}}, box = {{1, 2}, {3, 4}},
                       title = {"one", "two"},         pages = {{7, 8}, {9}}};
  const auto second = rows.select(ids, path, choices, box, title).take({1, 0}).slice(1);
  SHOW(second,
       "1 rows\nids:\n  [[1, 2, 3]]\npath:\n  [[[1, 2]]]\nchoices:\n  [[[1],\n    [-2, 3]]]\nbox:\n  [[1, "
       "2]]\ntitle:\n  [\"one\"]");
  const uj::table small{ids = {{1, 2, 3}, {}}};
  SHOW(small, "2 rows\nids:\n  [[1, 2, 3],\n   []]");

  const auto padded = uj::collator{uj::stacked<uj::float16>(box),
                                   uj::padded<std::int64_t>(ids, {.width = 20}),
                                   uj::mask<bool>(named<"mask">, ids),
                                   uj::lengths<int>(named<"lengths">, ids),
                                   uj::causal_mask<float>(named<"causal">, ids),
                                   uj::carried(title),
                                   uj::channels_first(uj::padded<uj::bfloat16>(path)),
                                   uj::padded(choices)}(rows);
  SHOW(padded, padded);
  const auto flat =
      uj::collator{uj::flat(ids),
                   uj::cu_seqlens<int>(named<"offsets">, ids),
                   uj::max_seqlen<int>(named<"longest">, ids),
                   uj::logits_indices<int>(named<"logits">, ids),
                   uj::block_table<int>(named<"table">, pages),
                   uj::per_token<int>(named<"pairs">, ids, [](auto /*token*/) { return std::array{1, 2}; })}(rows);
  SHOW(flat, flat);
  constexpr uj::page_options pool{.block_size = 2};
  const auto paged = uj::collator{uj::as_one_row(uj::flat(ids)),
                                  uj::page_offsets(named<"starts">, ids, pool),
                                  uj::page_indices(named<"indices">, ids, pages, pool),
                                  uj::last_page_lengths(named<"last">, ids, pool),
                                  uj::context_lengths(named<"context">, ids),
                                  uj::max_context_length(named<"longest">, ids),
                                  uj::source_rows<int>(named<"rows">)}(rows);
  SHOW(paged, paged);
  const auto cached =
      uj::collator{uj::causal_labels<int>(named<"labels">, ids),
                   uj::key_mask(named<"keys">, ids, {.width = 4, .side = uj::side::right}),
                   uj::cached_mask<bool>(named<"pairs">, ids, {.width = 4, .side = uj::side::right})}(rows);
  SHOW(cached, cached);
  const decltype(padded) unwritten{};
  SHOW(unwritten, unwritten);

  const std::array<std::uint8_t, 6> pixels{1, 2, 3, 4, 5, 6};
  const uj::tensor_view<const std::uint8_t, 3> view(pixels.data(), {1, 2, 3});
  SHOW(view, view);
  const std::array photos{view};
  const auto images = uj::collator{uj::channels_first(uj::padded(photo)),
                                   uj::pixel_mask<bool>(named<"seen">, uj::padded(photo))}(uj::borrow(photo = photos));
  SHOW(images, images);
  const uj::strided_view<const std::uint8_t, 2> strided(&pixels[2], {3, 2}, {-1, 3});
  SHOW(strided, "uint8 [3, 2]\n  [[3, 6],\n   [2, 5],\n   [1, 4]]");
  const auto tensor = uj::pad(std::vector<std::vector<int>>{{1, 2}, {3}});
  SHOW(tensor, tensor);

  constexpr uj::collator fixed{uj::padded(path, uj::width<3>), uj::mask<float>(named<"mask">, path), uj::stacked(box)};
  uj::static_batch<decltype(fixed), 3> frame;
  fixed.into(frame, rows);
  SHOW(frame, "2 of 3 rows in use\n" << frame);
  const auto& reference = frame;
  SHOW(reference, "2 of 3 rows in use\n" << reference);

  const auto users = uj::collator{own_output{}, uj::padded(ids)}(small);
  SHOW(users, "*only the program knows\nids: " << users[ids]);

  std::cout << std::flush;
  stop_here();
}
