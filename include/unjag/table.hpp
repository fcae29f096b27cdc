// `source.hpp`, and tables that own their rows, with `map` and `concat`.
#pragma once

#include "source.hpp"

#include "table/concat.hpp"
#include "table/map.hpp"
#include "table/table.hpp"
