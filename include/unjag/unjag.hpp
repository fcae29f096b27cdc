// All of unjag but the opt-in headers: `features.hpp`, `serving.hpp`, `interop/*` and `batching/loader.hpp`.
// Layers come in order, which keeps the chain of includes before a compiler's message short.
#pragma once

#include "core/version.hpp"

#include "schema.hpp"

#include "source.hpp"

#include "table.hpp"

#include "sequence.hpp"

#include "collate.hpp"

#include "way_back.hpp"

#include "batching.hpp"
