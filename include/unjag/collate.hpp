// `source.hpp`, tables, collators and their outputs. It is the smallest header that makes a batch.
#pragma once

#include "source.hpp"

#include "table/table.hpp"

#include "collate/forms/per_token.hpp"

#include "collate/loop/engine.hpp"

#include "collate/collator.hpp"
#include "collate/outputs/carried.hpp"
#include "collate/outputs/labels.hpp"
#include "collate/outputs/lengths.hpp"
#include "collate/outputs/masked_lm.hpp"
#include "collate/outputs/masks.hpp"
#include "collate/outputs/numbers.hpp"
#include "collate/outputs/stacked.hpp"
#include "collate/outputs/tokens.hpp"
#include "collate/pad.hpp"
#include "collate/wrappers/opened.hpp"
#include "collate/wrappers/with_range.hpp"
