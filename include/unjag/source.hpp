// `schema.hpp`, and datasets over the caller's own rows.
#pragma once

#include "schema.hpp"

#include "core/strided_view.hpp"
#include "core/workspace.hpp"

#include "source/borrow.hpp"
#include "source/optional.hpp"
