// pool and restore_order from static batches, an engine's buffers and batches with no ragged field.

#include "support/check.hpp"

namespace {

using floats = std::vector<float>;

/// A model whose output for each token is the token.
template <class Tensor>
floats echo(const Tensor& ids) {
  return {ids.begin(), ids.end()};
}

template <class From, class Tensor>
list pooled(const From& from, const Tensor& ids, uj::pool_options options) {
  const floats output = echo(ids);
  return list_of(uj::pool(from, uj::tensor_view(output.data(), ids.shape()), options));
}

}  // namespace

TEST_CASE("a static batch numbers pushed records in order, and skips its unused rows") {
  const uj::collator collate{uj::padded(col::ids, uj::width<4>, {.side = uj::side::left})};
  uj::static_batch<decltype(collate), 4> batch;
  collate.push(batch, uj::record{col::ids = std::vector{2, 4}});
  collate.push(batch, uj::record{col::ids = std::vector{9}});
  collate.finish(batch);
  CHECK(pooled(batch, batch[col::ids], uj::pooling::mean) == list{3, 9, 0, 0});
  list all(3, -1);
  uj::restore_order(batch, list{10, 11, 12, 13}, all);
  CHECK(all == list{10, 11, -1});
  CHECK(collate.try_push(batch, uj::record{col::ids = std::vector(5, 0)}).error().row == 2);

  const auto rows = rows_of_lengths({1, 2, 3});
  collate.into(batch, rows.take({2, 0}));
  CHECK(pooled(batch, batch[col::ids], uj::pooling::first) == list{200, 0, 0, 0});
  uj::restore_order(batch, list{20, 21, 22, 23}, all);
  CHECK(all == list{21, 11, 20});

  const auto packs = uj::pack(rows, col::ids, {.capacity = 4});
  collate.into(batch, packs);
  CHECK(code_of(uj::try_restore_order(batch, list{1, 2, 3, 4}, all)) == uj::errc::invalid_option);
  CHECK(pooled(uj::made_from(batch, packs), batch[col::ids], uj::pooling::last) == list{202, 0, 101, 0, 0});
}

TEST_CASE("a batch with no ragged field is restored row by row") {
  const uj::table rows{col::label = {5, 6, 7}};
  const auto batch = uj::collator{uj::stacked(col::label)}(rows.take({2, 0}));
  list all(3, -1);
  uj::restore_order(batch, batch[col::label], all);
  CHECK(all == list{5, -1, 7});
}

TEST_CASE("pool can leave out a prompt, from a batch and from an engine's buffers") {
  const uj::table rows{col::question = {{50, 70}, {90}}, col::answer = {{2, 4}, {}}};
  const auto joined = uj::join(rows.take({1, 0}), col::ids, uj::pattern{1, col::question, 3, col::answer, 6});
  const uj::collator collate{uj::flat(col::ids, {.document_multiple = 4})};
  const auto batch = collate(joined);
  std::array<std::int32_t, 16> input{};
  const auto tensors = collate.into(uj::buffers{col::ids = input}, joined);
  const auto check = [&](const auto& from) {
    CHECK(pooled(from, batch[col::ids], {uj::pooling::mean, {1}}) == list{6, 4});
    CHECK(pooled(from, batch[col::ids], {uj::pooling::first, {1}}) == list{6, 2});
    CHECK(pooled(from, batch[col::ids], {uj::pooling::last, {0}}) == list{3, 3});
    CHECK(pooled(from, batch[col::ids], uj::pooling::mean) == list{25, 19});
    CHECK_THROWS_AS(pooled(from, batch[col::ids], {uj::pooling::mean, {2}}), uj::exception);
    list all(2);
    uj::restore_order(from, list{8, 9}, all);
    CHECK(all == list{9, 8});
  };
  check(batch);
  check(uj::made_from(tensors, joined));

  const auto longer = rows_of_lengths({9, 9});
  list all(2);
  CHECK(code_of(uj::try_restore_order(uj::made_from(tensors, longer), list{8, 9}, all)) == uj::errc::source_changed);
}

TEST_CASE("the parts that are pooled need not be neighbours") {
  constexpr uj::field<"third", uj::ragged<std::int32_t>> third;
  const uj::table rows{col::question = {{2, 4}}, col::answer = {{1000}}, third = {{9}}};
  const auto batch =
      uj::collator{uj::padded(col::ids)}(uj::join(rows, col::ids, uj::pattern{col::question, col::answer, third}));
  CHECK(pooled(batch, batch[col::ids], {uj::pooling::mean, {0, 2}}) == list{5});
}

TEST_CASE("parts in too many stretches are refused") {
  const uj::table rows{col::question = {{2}}, col::answer = {{4}}};
  const auto alternating = []<std::size_t... I>(std::index_sequence<I...>) {
    return uj::pattern{col::question, col::answer, uj::special{7, I % 2}...};
  }(std::make_index_sequence<130>{});
  const auto batch = uj::collator{uj::padded(col::ids)}(uj::join(rows, col::ids, alternating));
  CHECK_THROWS_WITH(pooled(batch, batch[col::ids], {uj::pooling::mean, {0}}),
                    doctest::Contains("more than 64 separate stretches"));
}

TEST_CASE("results go back to a member of each entity") {
  struct entity {
    std::int64_t label, action;
  };
  std::vector<entity> world{{5, -1}, {6, -1}, {7, -1}};
  const auto batch = uj::collator{uj::stacked(col::label)}(uj::borrow(world, col::label = &entity::label).take({2, 0}));
  const auto actions = world | std::views::transform(&entity::action);
  CHECK(message_of(uj::try_restore_order(batch, list{1}, actions)).starts_with("there are 1 results"));
  CHECK(code_of(uj::try_restore_order(batch, list{1, 2}, actions | std::views::take(2))) == uj::errc::out_of_range);
  CHECK(code_of(uj::try_restore_order(batch, std::span(&world[0].label, 2), actions)) == uj::errc::bad_destination);
  CHECK(list_of(actions) == list{-1, -1, -1});
  uj::restore_order(batch, list{70, 50}, actions);
  CHECK(list_of(actions) == list{50, -1, 70});
}
