// xtensor containers as rows, as columns, and as a model's output.
#include <unjag/interop/xtensor.hpp>

#if __has_include(<xtensor/views/xview.hpp>)
#include <xtensor/misc/xmanipulation.hpp>
#include <xtensor/views/xview.hpp>
#else
#include <xtensor/xmanipulation.hpp>
#include <xtensor/xview.hpp>
#endif

#include "support/check.hpp"

TEST_CASE("a vector of xtensors is padded along their first axis") {
  const std::vector<xt::xtensor<int, 1>> rows{{1, 2}, {3}};
  CHECK(lists_of(uj::pad(rows)) == lists{{1, 2}, {3, 0}});
  std::vector<xt::xtensor<float, 2>> clips{{{1, 2}, {3, 4}}, {{5, 6}}};
  const auto padded = uj::pad(clips);
  CHECK(list_of(padded.shape()) == list{2, 2, 2});
  CHECK(list_of(padded) == list{1, 2, 3, 4, 5, 6, 0, 0});
  clips[1] = {{1, 2, 3}};
  CHECK(message_of(uj::try_pad(clips)) == "field 'rows', row 1: an axis has 3 elements, not 2");
}

TEST_CASE("an xtensor is a dense column, but its elements aren't rows") {
  constexpr uj::field<"state", uj::dense<float, 2>> state;
  constexpr uj::field<"score", uj::scalar<float>> score;
  const xt::xtensor<float, 2> matrix{{1, 2}, {3, 4}, {5, 6}};
  const xt::xtensor<float, 1> scores{7, 8, 9};
  const auto batch = uj::collator{uj::stacked(state), uj::stacked(score)}(uj::borrow(state = matrix, score = scores));
  CHECK(uj::as_xtensor(batch[state]) == matrix);
  CHECK(list_of(batch[score]) == list{7, 8, 9});
  CHECK(code_of(uj::borrow(score = matrix).validate()) == uj::errc::wrong_shape);
  CHECK(code_of(uj::try_table(score = matrix)) == uj::errc::wrong_shape);
}

TEST_CASE("an xtensor is a model's output on the way back") {
  const auto batch = uj::collator{uj::padded(col::ids)}(rows_of_lengths({2, 1}).take({1, 0}));
  const xt::xtensor<float, 3> hidden{{{1, 2}, {9, 9}}, {{2, 4}, {4, 8}}};
  xt::xtensor<float, 2> means = xt::zeros<float>({2, 2});
  xt::xtensor<float, 2> all = xt::zeros<float>({2, 2});
  uj::pool(batch, hidden, uj::pooling::mean, means);
  uj::restore_order(batch, means, all);
  CHECK(list_of(all) == list{3, 6, 1, 2});
  std::array<std::array<float, 2>, 2> members{};
  uj::restore_order(batch, xt::xtensor<float, 2, xt::layout_type::column_major>(means), members);
  CHECK(list_of(members | std::views::join) == list{3, 6, 1, 2});
  CHECK(list_of(uj::pool(batch, hidden, {uj::pooling::last, {0}})) == list{1, 2, 4, 8});
  const auto rows = uj::unpad(batch, hidden);
  CHECK(list_of(rows[0]) == list{2, 4, 4, 8});
  CHECK_THROWS_AS(uj::as_view<2>(hidden), uj::exception);
}

TEST_CASE("xtensor's views are rows, with their strides") {
  constexpr uj::field<"photo", uj::image<int, 2>> photo;
  using pixels = xt::xtensor<int, 3>;
  const std::vector<pixels> all{{{{1, 2, 3}, {4, 5, 6}}, {{7, 8, 9}, {10, 11, 12}}}};
  const auto collated = [&](auto view) {
    const auto batch = uj::collator{uj::padded(photo)}(uj::borrow(all, photo = view));
    return list_of(batch[photo]);
  };
  CHECK(collated([](const pixels& one) { return xt::view(one, xt::range(1, 2), xt::all(), xt::range(2, 0, -1)); }) ==
        list{9, 8, 12, 11});
  CHECK(collated([](const pixels& one) { return xt::transpose(one); }) == list{1, 7, 4, 10, 2, 8, 5, 11, 3, 9, 6, 12});
  // This one owns its elements.
  CHECK(collated([](const pixels& one) {
          return xt::view(pixels(one + 1), xt::range(0, 1), xt::all(), xt::range(0, 2));
        }) == list{2, 3, 5, 6});
}
