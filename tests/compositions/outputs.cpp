#include "outputs.hpp"

#include <map>
#include <set>
#include <tuple>

namespace {

constexpr std::int64_t ignore = -100;

std::int64_t number(std::size_t value) { return static_cast<std::int64_t>(value); }

/// Cells that belong together: a row, or a document.
struct stretch {
  std::size_t first = 0;
  std::size_t length = 0;
  std::size_t source_row = 0;
  const plain::document* document = nullptr;
};

struct cell {
  const plain::token* token = nullptr;  ///< null on padding
  const plain::document* document = nullptr;
  std::size_t offset = 0;  ///< in its document
  std::size_t number = 0;  ///< of its document
  std::size_t source_row = 0;

  [[nodiscard]] bool ends() const { return offset + 1 == document->tokens.size(); }
  [[nodiscard]] auto key() const { return std::tuple(token->sequence, token->part, token->index); }
};

/// Where the model's tokens belong in a batch. With no side it is flat.
struct layout {
  bool flat;
  std::size_t width = 0;
  std::vector<cell> cells;
  std::vector<stretch> rows;
  std::vector<stretch> documents;

  layout(const plain::rows& model, std::optional<uj::side> side) : flat(!side) {
    for (const plain::row& row : model) width = std::max(width, row.length() + row.length() % 2);
    for (const plain::row& row : model) {
      if (side == uj::side::left) cells.resize(cells.size() + width - row.length());
      rows.push_back({cells.size(), row.length(), row.source_row});
      const std::size_t before = flat ? 0 : documents.size();
      for (const plain::document& one : row.documents) {
        for (std::size_t i = 0; i < one.tokens.size(); ++i) {
          const plain::token& token = one.tokens[i];
          cells.push_back({&token, &one, i, documents.size() - before, token.packed_row.value_or(row.source_row)});
        }
        const std::size_t first = cells.size() - one.tokens.size();
        documents.push_back(
            {first, one.tokens.size(), one.tokens.empty() ? row.source_row : cells[first].source_row, &one});
      }
      if (side == uj::side::right) cells.resize(rows.size() * width);
    }
    if (flat) width = cells.size();
  }

  template <class Value>
  [[nodiscard]] list per_token(std::int64_t pad, Value value) const {
    list all;
    for (const cell& at : cells) all.push_back(at.token == nullptr ? pad : static_cast<std::int64_t>(value(at)));
    return all;
  }
};

template <class Value>
list one_for_each(const std::vector<stretch>& stretches, Value value) {
  list all;
  for (const stretch& one : stretches) all.push_back(static_cast<std::int64_t>(value(one)));
  return all;
}

std::map<std::string_view, list> expected_outputs(const layout& shape) {
  const auto& sequences = shape.flat ? shape.documents : shape.rows;
  const auto column = [&](const stretch& one, std::size_t offset) {
    return one.length == 0 ? -1 : number((one.first + offset) % shape.width);
  };
  list offsets{0};
  std::size_t longest = 0;
  for (const stretch& one : shape.documents) {
    offsets.push_back(offsets.back() + number(one.length));
    longest = std::max(longest, one.length);
  }
  const auto label = [&](const cell& at) {
    return at.offset == 0 && (shape.flat || at.number != 0) ? ignore : at.token->id;
  };
  const auto next = [](const cell& at) { return at.ends() ? at.document->following.value_or(ignore) : at.token[1].id; };
  const auto previous = [](const cell& at) {
    return at.offset == 0 ? at.document->preceding.value_or(out::start) : at.token[-1].id;
  };
  return {
      {"input_ids", shape.per_token(out::pad, [](const cell& at) { return at.token->id; })},
      {"tags", shape.per_token(out::pad, [](const cell& at) { return at.token->tag; })},
      {"originals", shape.per_token(ignore, [](const cell& at) { return at.token->special ? ignore : at.token->id; })},
      {"mask", shape.per_token(0, [](const cell& /*at*/) { return 1; })},
      {"positions", shape.per_token(0, [](const cell& at) { return at.document->position + at.offset; })},
      {"documents", shape.per_token(-1, [](const cell& at) { return at.number; })},
      {"parts", shape.per_token(0, [](const cell& at) { return at.token->part; })},
      {"special", shape.per_token(1, [](const cell& at) { return at.token->special; })},
      {"ends", shape.per_token(0, [](const cell& at) { return at.ends() && !at.document->following; })},
      {"labels", shape.per_token(ignore, label)},
      {"next", shape.per_token(ignore, next)},
      {"previous", shape.per_token(out::pad, previous)},
      {"lengths", one_for_each(sequences, [](const stretch& one) { return one.length; })},
      {"first", one_for_each(sequences, [&](const stretch& one) { return column(one, 0); })},
      {"last", one_for_each(sequences, [&](const stretch& one) { return column(one, one.length - 1); })},
      {"offsets", offsets},
      {"longest", {number(longest)}},
      {"sources", one_for_each(shape.rows, [](const stretch& one) { return one.source_row; })},
  };
}

/// Two tokens get the same draw if and only if they are the same token of the same sequence.
bool draws_follow_identity(const layout& shape, const list& noise) {
  std::map<decltype(cell{}.key()), std::int64_t> draws;
  std::set<std::int64_t> distinct;
  for (std::size_t i = 0; i < noise.size(); ++i) {
    const cell& at = shape.cells.at(i);
    if (at.token == nullptr || at.token->special) {
      if (noise[i] != (at.token == nullptr ? out::pad : at.token->id)) return false;
    } else {
      if (draws.emplace(at.key(), noise[i]).first->second != noise[i]) return false;
      distinct.insert(noise[i]);
    }
  }
  return distinct.size() == draws.size();
}

bool is_pair_mask(const layout& shape, uj::tensor_view<const bool, 4> mask, bool causal) {
  if (mask.size() != shape.cells.size() * shape.width) return false;
  // A large mask is sampled.
  for (std::size_t i = 0, size = mask.size(); i < size; i += size / 20'000 + 1) {
    const std::size_t query = i / shape.width;
    const std::size_t key = query - query % shape.width + i % shape.width;
    const plain::document* const own = shape.cells[query].document;
    const bool sees = key == query || (own != nullptr && own == shape.cells[key].document && (key < query || !causal));
    if (mask.data()[i] != sees) return false;
  }
  return true;
}

void compare_origins(trial& run, const layout& shape, const auto& sequence) {
  for (std::size_t i = 0; i < shape.cells.size(); ++i) {
    std::optional<uj::token_origin> wanted;
    if (const cell& at = shape.cells[i]; at.token != nullptr) {
      wanted = {at.source_row, at.token->part, at.token->special ? 0 : at.token->index, at.token->special};
    }
    if constexpr (decltype(sequence.shape()){}.size() == 1) {
      run.expect(sequence.origin(i) == wanted, "origin");
    } else {
      run.expect(sequence.origin(i / shape.width, i % shape.width) == wanted, "origin");
    }
  }
}

void compare_unpadded(trial& run, const layout& shape, const uj::result<uj::ragged_rows<double>>& back) {
  if (!back) return run.expect(false, "unpad: " + message_of(back));
  std::map<decltype(cell{}.key()), const cell*> tokens;
  for (const cell& at : shape.cells) {
    if (at.token != nullptr && !at.token->special) tokens.emplace(at.key(), &at);
  }
  std::map<std::string, list> sequences;  // each is its source row, then its tokens
  for (const auto& [key, at] : tokens) {
    sequences.emplace(at->token->sequence, list{number(at->source_row)}).first->second.push_back(at->token->id);
  }
  std::multiset<list> wanted;
  for (const auto& [name, one] : sequences) wanted.insert(one);
  std::multiset<list> given;
  for (std::size_t i = 0; i < back->size(); ++i) {
    run.expect(i == 0 || back->source_row(i - 1) <= back->source_row(i), "the order of unpad");
    if ((*back)[i].size() != 0) given.insert(joined_up({{number(back->source_row(i))}, list_of((*back)[i])}));
  }
  run.expect(given == wanted, "unpad");
}

void compare_pooled(trial& run, const layout& shape, const auto& sequence, auto output, uj::pooling how) {
  std::vector<double> wanted;
  bool only_a_piece = false;
  for (const stretch& one : shape.documents) {
    const double* const first = output.data() + one.first;
    double value = 0;
    if (one.length != 0 && how == uj::pooling::mean) {
      value = std::accumulate(first, first + one.length, 0.0) / static_cast<double>(one.length);
    } else if (one.length != 0) {
      value = first[how == uj::pooling::first ? 0 : one.length - 1];
    }
    wanted.push_back(value);
    only_a_piece |=
        how == uj::pooling::mean ? one.document->is_chunk() : how == uj::pooling::first && one.document->preceding;
  }
  const auto pooled = uj::try_pool(sequence, output, how);
  run.expect(pooled.ok() != only_a_piece, "pooling a chunk");
  if (!pooled) return;
  run.expect(std::ranges::equal(*pooled, wanted), "pool");
}

/// A source row has one result: that of the document which holds its end.
void compare_restored(trial& run, const layout& shape, const auto& sequence) {
  list wanted;
  bool ambiguous = false;
  for (std::size_t i = 0; i < shape.documents.size(); ++i) {
    const stretch& one = shape.documents[i];
    wanted.resize(std::max(wanted.size(), one.source_row + 1), -1);
    ambiguous |= std::ranges::any_of(one.document->tokens, &plain::token::in_window);
    if (!one.document->following) ambiguous |= std::exchange(wanted[one.source_row], number(i)) != -1;
  }
  list all(wanted.size(), -1);
  if (const uj::status outcome = uj::try_restore_order(sequence, numbers_below(shape.documents.size()), all)) {
    run.expect(!ambiguous && all == wanted, "restore_order");
  } else {
    // A window may be remembered after its tokens have been replaced.
    run.expect(code_of(outcome) == uj::errc::invalid_option && (ambiguous || run.may_be_split), message_of(outcome));
  }
}

void compare_way_back(trial& run, const layout& shape, const auto& sequence, const list& ids) {
  if (ids != shape.per_token(out::pad, [](const cell& at) { return at.token->id; })) return run.expect(false, "tokens");
  const std::vector<double> values(ids.begin(), ids.end());
  const uj::tensor_view output(values.data(), sequence.shape());
  compare_origins(run, shape, sequence);
  compare_unpadded(run, shape, uj::try_unpad(sequence, output));
  compare_restored(run, shape, sequence);
  for (const uj::pooling how : {uj::pooling::first, uj::pooling::last, uj::pooling::mean}) {
    compare_pooled(run, shape, sequence, output, how);
  }
}

void compare_batch(trial& run, const layout& shape, const auto& batch) {
  if (std::ranges::any_of(shape.documents, [](const stretch& one) { return one.document->changed; })) {
    return run.expect(code_of(batch) == uj::errc::missing_value, "the neighbours of a changed chunk");
  }
  if (!batch) return run.expect(false, message_of(batch));
  const auto wanted = expected_outputs(shape);
  batch->for_each([&]<class F>(F /*field*/, auto tensor) {
    if constexpr (decltype(tensor)::rank == 4) {
      run.expect(is_pair_mask(shape, tensor, F::name == "causal"), F::name);
    } else if (F::name == "noise") {
      run.expect(tensor.size() == shape.cells.size() && draws_follow_identity(shape, list_of(tensor)), "random draws");
    } else {
      run.expect(list_of(tensor) == wanted.at(F::name), F::name);
    }
  });
  compare_way_back(run, shape, batch->sequence(col::ids), list_of((*batch)[col::ids]));
}

/// Whether only some fragments of a sequence were copied. Copies of the others, made later, may or may not join them.
bool partly_copied(const plain::rows& model) {
  std::set<std::string> names;
  for (const plain::row& row : model) {
    for (const plain::token& token : row.tokens()) {
      if (!token.special) names.insert(token.sequence);
    }
  }
  return std::ranges::adjacent_find(names, [](const auto& a, const auto& b) { return b.starts_with(a); }) !=
         names.end();
}

}  // namespace

void compare(trial& run, const uj::result<decltype(out::padded({}))::batch_type>& batch, uj::side side) {
  compare_batch(run, layout(run.model, side), batch);
}

void compare(trial& run, const uj::result<decltype(out::flat)::batch_type>& batch) {
  compare_batch(run, layout(run.model, std::nullopt), batch);
}

void compare(trial& run, const uj::result<decltype(out::tokens)::batch_type>& batch) {
  if (!batch) return run.expect(false, message_of(batch));
  compare_way_back(run, layout(run.model, std::nullopt), batch->sequence(col::ids), list_of((*batch)[col::ids]));
}

void compare_steps(trial& run, const plain::rows& whole, const std::vector<decltype(out::tokens)::batch_type>& fed) {
  uj::row_collector<double> collector;
  for (const auto& batch : fed) {
    const std::vector<double> values(batch[col::ids].begin(), batch[col::ids].end());
    collector.add(batch, uj::tensor_view(values.data(), batch.shape(col::ids)));
  }
  compare_unpadded(run, layout(whole, std::nullopt), collector.try_finish());
}

void keep(trial& run, const copied_rows& copy) {
  run.copy = copy;
  run.model = plain::renumbered(std::move(run.model));
  run.history += " |";
  run.ended = partly_copied(run.model);
  check_all_outputs(run, copy);
}
