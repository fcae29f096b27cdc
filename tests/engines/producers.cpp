// A library for with_producers.py.
#include <unjag/interop/arrow.hpp>
#include <unjag/interop/dlpack.hpp>
#include <unjag/unjag.hpp>

#include "support/fields.hpp"

namespace {

constexpr uj::field<"attention_mask", uj::ragged<bool>, uj::aligned_with<col::ids>> mask;
constexpr uj::field<"word_ids", uj::ragged<std::int32_t>, uj::aligned_with<col::ids, -1>> word_ids;
constexpr uj::field<"scores", uj::ragged<float>> scores;
constexpr uj::field<"words", uj::ragged<uj::utf8>> words;
constexpr uj::field<"topic", uj::utf8> topic;
constexpr uj::field<"spans", uj::ragged<std::int32_t, 2>> spans;

/// Replaces a stream with one of the rows that were read from it. Returns null, or an error's message.
template <auto... Fields>
const char* copy(ArrowArrayStream& chunks, bool narrow) {
  static uj::error_text text;
  const auto rows = uj::try_from_arrow<Fields...>(chunks, {.narrow = narrow});
  const uj::status outcome = rows ? uj::try_to_arrow(*rows, chunks) : rows.error();
  if (!outcome) text = outcome.error().message();
  return outcome ? nullptr : text.c_str();
}

}  // namespace

extern "C" const char* copy_all(ArrowArrayStream* chunks, bool narrow) {
  return copy<col::ids, mask, word_ids, scores, col::text, words, topic, spans>(*chunks, narrow);
}

extern "C" const char* copy_masks(ArrowArrayStream* chunks, bool narrow) {
  return copy<col::ids, mask>(*chunks, narrow);
}

extern "C" DLManagedTensor* pad_unversioned(ArrowArrayStream* chunks) {
  auto batch = uj::collator{uj::padded(col::ids)}(uj::from_arrow<col::ids>(*chunks));
  return uj::to_dlpack(std::move(batch))[0].release_unversioned();
}
