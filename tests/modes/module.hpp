// One source, module.cpp, built in several ways. The same types pass between all of its objects.
#pragma once

#include <cstdint>
#include <vector>

#include <unjag/collate/collator.hpp>
#include <unjag/collate/outputs/masks.hpp>
#include <unjag/collate/outputs/tokens.hpp>
#include <unjag/source/borrow.hpp>

#include "support/fields.hpp"

inline constexpr uj::collator collate{uj::padded<std::int64_t>(col::ids, uj::width<40>), uj::mask(col::mask, col::ids)};

using batch = decltype(collate)::batch_type;
using id_rows = std::vector<std::vector<std::int32_t>>;

// Each calls the plain form, which throws or aborts.
batch collate_ordinary(const id_rows& rows);
batch collate_without_exceptions(const id_rows& rows);
batch collate_with_avx2(const id_rows& rows);
