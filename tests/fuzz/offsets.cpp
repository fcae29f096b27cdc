// Values plus any offsets: collation equals a plain loop, or refuses exactly the offsets that are wrong.
#include <optional>
#include <unjag/unjag.hpp>
#include <utility>

#include "fuzz.hpp"
#include "support/fields.hpp"

namespace {

/// Mostly a rising walk, so that some inputs are valid; sometimes any bits.
template <class Offset>
std::vector<Offset> read_offsets(FuzzedDataProvider& input) {
  std::vector<Offset> offsets(input.ConsumeIntegralInRange<std::size_t>(0, 12));
  int reached = 0;
  for (Offset& offset : offsets) {
    const int step = input.ConsumeIntegralInRange(-2, 80);
    offset = step == 80 ? input.ConsumeIntegral<Offset>() : static_cast<Offset>(reached += step);
  }
  return offsets;
}

/// Nothing if a picked row is missing or leaves its values. An item is `stride` values.
template <class Values, class Offsets>
std::optional<lists> pick_by_hand(const Values& values, const Offsets& offsets, const std::vector<std::size_t>& picked,
                                  std::int64_t stride = 1) {
  lists rows;
  for (const std::size_t row : picked) {
    if (row + 1 >= offsets.size()) return {};
    const auto first = offsets[row];
    const auto last = offsets[row + 1];
    if (std::cmp_less(first, 0) || last < first || std::cmp_greater(last, std::ssize(values) / stride)) return {};
    rows.emplace_back(values.begin() + static_cast<std::int64_t>(first) * stride,
                      values.begin() + static_cast<std::int64_t>(last) * stride);
  }
  return rows;
}

/// Collates into a batch that is in use, which an error must leave as it was.
template <class Collator, class Rows>
void check(const Collator& collate, const Rows& rows, const std::vector<std::size_t>& picked, auto read,
           const std::optional<list>& expected) {
  static typename Collator::batch_type batch;
  const list before = read(batch);
  const auto taken = rows.try_take(std::span(picked));
  const uj::status outcome = taken ? collate.try_into(batch, *taken) : taken.error();
  assert(static_cast<bool>(outcome) == expected.has_value());
  assert(outcome || outcome.error().code == uj::errc::bad_offsets || outcome.error().code == uj::errc::out_of_range ||
         outcome.error().code == uj::errc::misaligned);
  assert(read(batch) == expected.value_or(before));
}

std::optional<list> padded(const std::optional<lists>& rows) {
  return rows ? std::optional(pad_by_hand(*rows, longest_of(*rows))) : std::nullopt;
}

std::optional<list> flat(const std::optional<lists>& rows) {
  return rows ? std::optional(end_to_end(*rows)) : std::nullopt;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  FuzzedDataProvider input(data, size);
  // Exactly as large as they claim, so that the sanitizer sees a read past the end.
  std::vector<std::int32_t> values(input.ConsumeIntegralInRange<std::size_t>(0, 400));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<std::int32_t>(i) + 1;
  const std::vector<char> letters(values.begin(), values.end());
  std::vector<std::size_t> picked(input.ConsumeIntegralInRange<std::size_t>(0, 8));
  for (std::size_t& row : picked) row = input.ConsumeIntegralInRange<std::size_t>(0, 11);
  const auto ids_of = [](const auto& batch) { return list_of(batch[col::ids]); };

  switch (input.ConsumeIntegralInRange(0, 4)) {
    case 0: {
      const auto offsets = read_offsets<std::int64_t>(input);
      check(uj::collator{uj::padded<std::int64_t>(col::ids), uj::mask(col::mask, col::ids)},
            uj::borrow(col::ids = uj::values_and_offsets(values, offsets)), picked, ids_of,
            padded(pick_by_hand(values, offsets, picked)));
      break;
    }
    case 1: {
      const auto offsets = read_offsets<std::int8_t>(input);
      check(uj::collator{uj::flat(col::ids), uj::positions(col::positions, col::ids)},
            uj::borrow(col::ids = uj::values_and_offsets(values, offsets)), picked, ids_of,
            flat(pick_by_hand(values, offsets, picked)));
      break;
    }
    case 2: {
      static constexpr uj::field<"triples", uj::ragged<std::int32_t, 3>> triples;
      const auto offsets = read_offsets<std::uint64_t>(input);
      check(
          uj::collator{uj::padded(triples)}, uj::borrow(triples = uj::values_and_offsets(values, offsets)), picked,
          [](const auto& batch) { return list_of(batch[triples]); }, padded(pick_by_hand(values, offsets, picked, 3)));
      break;
    }
    case 3: {
      const auto offsets = read_offsets<std::uint32_t>(input);
      const auto letters_of = [](const auto& batch) {
        lists texts;
        for (const std::string_view text : batch[col::text]) texts.push_back(list_of(text));
        return end_to_end(texts);
      };
      check(uj::collator{uj::carried(col::text)}, uj::borrow(col::text = uj::values_and_offsets(letters, offsets)),
            picked, letters_of, flat(pick_by_hand(letters, offsets, picked)));
      break;
    }
    default: {
      const auto offsets = read_offsets<std::int32_t>(input);
      const auto tag_offsets = input.ConsumeBool() ? offsets : read_offsets<std::int32_t>(input);
      const auto ids = pick_by_hand(values, offsets, picked);
      auto tags = pick_by_hand(values, tag_offsets, picked);
      const bool same_rows = std::max<std::size_t>(offsets.size(), 1) == std::max<std::size_t>(tag_offsets.size(), 1);
      if (!same_rows) {
        // NOLINTNEXTLINE(bugprone-assert-side-effect): a binding is no assignment
        assert(!uj::borrow(col::ids = uj::values_and_offsets(values, offsets),
                           col::tags = uj::values_and_offsets(values, tag_offsets))
                    .validate());
        break;
      }
      if (!ids || (tags && !std::ranges::equal(*ids, *tags, {}, length_of, length_of))) tags.reset();
      check(
          uj::collator{uj::padded(col::ids), uj::padded(col::tags)},
          uj::borrow(col::ids = uj::values_and_offsets(values, offsets),
                     col::tags = uj::values_and_offsets(values, tag_offsets)),
          picked, [](const auto& batch) { return list_of(batch[col::tags]); }, padded(tags));
    }
  }
  return 0;
}
