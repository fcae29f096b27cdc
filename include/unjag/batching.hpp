// `collate.hpp` and `sequence.hpp`, and what chooses each batch's rows: plans, streams and a server's queues.
#pragma once

#include "sequence.hpp"

#include "collate.hpp"

#include "batching/batches.hpp"
#include "batching/plan/best_widths.hpp"
#include "batching/plan/order.hpp"
#include "batching/plan/plan.hpp"
#include "batching/serve/pending.hpp"
#include "batching/serve/prefill.hpp"
#include "batching/stream/stream.hpp"
