// A library for with_pyarrow.py. Each function imports, then exports; it returns null, or an error's message.
#include <unjag/interop/arrow.hpp>

#include "support/fields.hpp"

struct half {
  std::uint16_t bits;
};
template <>
inline constexpr uj::dtype uj::dtype_of<half> = uj::dtype::float16;

namespace {

constexpr uj::field<"words", uj::ragged<uj::utf8>> words;
constexpr uj::field<"flags", uj::ragged<bool>> flags;
constexpr uj::field<"image", uj::dense<float, 2, 3>> image;
constexpr uj::field<"frames", uj::ragged<half, 2>> frames;
constexpr uj::field<"answer.start", uj::scalar<std::int64_t>> start;

const char* message_of(const uj::status& outcome) {
  static uj::error_text text;
  if (!outcome) text = outcome.error().message();
  return outcome ? nullptr : text.c_str();
}

template <auto... Fields>
struct copying {
  static uj::status array(ArrowSchema& type, ArrowArray& data, std::size_t skipped) {
    const auto rows = uj::try_from_arrow<Fields...>(type, data);
    UNJAG_TRY(rows);
    return uj::try_to_arrow(rows->slice(skipped), type, data);
  }

  static uj::status stream(ArrowArrayStream& chunks, std::span<char> message) {
    const auto rows = uj::try_from_arrow<Fields...>(chunks, {.stream_message = message});
    UNJAG_TRY(rows);
    return uj::try_to_arrow(*rows, chunks, {.array_rows = 4});
  }
};
using every_kind = copying<col::ids, col::text, col::choices, words, flags, image, frames, start>;

}  // namespace

extern "C" const char* array_round_trip(ArrowSchema* type, ArrowArray* data, std::size_t skipped) {
  return message_of(every_kind::array(*type, *data, skipped));
}

extern "C" const char* stream_round_trip(ArrowArrayStream* chunks, char* message, std::size_t room) {
  return message_of(every_kind::stream(*chunks, {message, room}));
}
