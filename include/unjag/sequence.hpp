// `table.hpp`, and the operations that fit rows to a length: `truncate`, `join`, `windows` and `pack`.
#pragma once

#include "table.hpp"

#include "sequence/join.hpp"
#include "sequence/pack.hpp"
#include "sequence/truncate.hpp"
#include "sequence/windows.hpp"
