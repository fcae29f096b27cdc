#include "translate.hpp"

namespace {

template <class T = std::int64_t>
uj::pad_options<T> padding_of(const json& given) {
  uj::pad_options<T> options{.side = side_of(given)};
  read_option(given, "value", options.value);
  read_option(given, "multiple", options.multiple_of);
  read_option(given, "width", options.width);
  return options;
}

template <std::size_t Dim>
json pad_frames(const json& given) {
  constexpr uj::field<"frames", uj::ragged<float, Dim>> frames;
  const uj::table rows{frames = given.at("rows").get<std::vector<std::vector<std::vector<float>>>>()};
  return outputs_of(uj::collator{uj::padded(frames, padding_of<float>(given))}(rows));
}

}  // namespace

json pad_case(const json& given) {
  const uj::collator collate{uj::padded<std::int64_t>(col::ids, padding_of(given)), uj::mask(col::mask, col::ids),
                             uj::positions(col::positions, col::ids),
                             uj::causal_labels(col::labels, col::ids, {.ignore_first = false}),
                             uj::last_index(uj::named<"last_index">, col::ids)};
  return outputs_of(collate(token_table(col::ids, given.at("rows"))));
}

json frames_case(const json& given) {
  const json& dim = given.at("dim");
  if (dim == 2) return pad_frames<2>(given);
  if (dim == 3) return pad_frames<3>(given);
  if (dim == 8) return pad_frames<8>(given);
  throw std::invalid_argument("dim must be 2, 3 or 8");
}

json seq2seq_case(const json& given) {
  auto label_padding = padding_of(given);
  label_padding.value = -100;
  const uj::collator collate{uj::padded<std::int64_t>(col::ids, padding_of(given)), uj::mask(col::mask, col::ids),
                             uj::padded(col::labels, col::answer, label_padding)};
  return outputs_of(
      collate(uj::table{col::ids = tokens_of(given.at("rows")), col::answer = tokens_of(given.at("targets"))}));
}

json tags_case(const json& given) {
  const uj::collator collate{uj::padded<std::int64_t>(col::ids, padding_of(given)),
                             uj::padded(col::labels, col::tags, {.value = -100})};
  return outputs_of(
      collate(uj::table{col::ids = tokens_of(given.at("rows")), col::tags = tokens_of(given.at("labels"))}));
}

json choices_case(const json& given) {
  std::vector<token_lists> rows;
  for (const json& row : given.at("rows")) rows.push_back(tokens_of(row));
  const uj::collator collate{uj::padded<std::int64_t>(col::ids, col::choices, padding_of(given)),
                             uj::mask(col::mask, col::choices)};
  return outputs_of(collate(uj::borrow(col::choices = rows)));
}

json flatten_case(const json& given) {
  uj::count_options<std::int64_t> counting;
  read_option(given, "start", counting.start);
  const uj::collator collate{uj::flat<std::int64_t>(col::ids),
                             uj::causal_labels(col::labels, col::ids),
                             uj::positions(col::positions, col::ids, counting),
                             uj::document_ids(uj::named<"seq_idx">, col::ids),
                             uj::cu_seqlens(uj::named<"cu_seqlens">, col::ids),
                             uj::max_seqlen(uj::named<"max_length">, col::ids)};
  return outputs_of(collate(token_table(col::ids, given.at("rows"))));
}
