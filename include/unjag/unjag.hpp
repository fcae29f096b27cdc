// All of unjag but the opt-in headers: `features.hpp`, `serving.hpp`, `interop/*` and `batching/loader.hpp`.
// Layers come in order, which keeps the chain of includes before a compiler's message short.
#pragma once

#include "core/strided_view.hpp"
#include "core/version.hpp"
#include "core/workspace.hpp"

#include "kernel/copy.hpp"

#include "schema/field.hpp"
#include "schema/record.hpp"

#include "source/borrow.hpp"
#include "source/optional.hpp"

#include "table/concat.hpp"
#include "table/map.hpp"
#include "table/table.hpp"

#include "sequence/join.hpp"
#include "sequence/pack.hpp"
#include "sequence/truncate.hpp"
#include "sequence/windows.hpp"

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

#include "way_back/pool.hpp"
#include "way_back/restore.hpp"
#include "way_back/subsampled.hpp"
#include "way_back/unpad.hpp"

#include "batching/batches.hpp"
#include "batching/plan/best_widths.hpp"
#include "batching/plan/order.hpp"
#include "batching/plan/plan.hpp"
#include "batching/serve/pending.hpp"
#include "batching/serve/prefill.hpp"
#include "batching/stream/stream.hpp"
