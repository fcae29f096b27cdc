// The fields that tests share.
#pragma once

#include <cstdint>

#include <unjag/schema/field.hpp>

namespace uj = unjag;

namespace col {
inline constexpr uj::field<"text", uj::utf8> text;
inline constexpr uj::field<"input_ids", uj::ragged<std::int32_t>> ids;
inline constexpr uj::field<"tags", uj::ragged<std::int32_t>, uj::aligned_with<ids, -100>> tags;
inline constexpr uj::field<"question", uj::ragged<std::int32_t>> question;
inline constexpr uj::field<"answer", uj::ragged<std::int32_t>> answer;
inline constexpr uj::field<"choices", uj::ragged<uj::ragged<std::int32_t>>> choices;
inline constexpr uj::field<"label", uj::scalar<std::int64_t>> label;

inline constexpr uj::field<"attention_mask", uj::ragged<std::int64_t>> mask;
inline constexpr uj::field<"position_ids", uj::ragged<std::int64_t>> positions;
inline constexpr uj::field<"token_type_ids", uj::ragged<std::int64_t>> types;
inline constexpr uj::field<"labels", uj::ragged<std::int64_t>> labels;
}  // namespace col
