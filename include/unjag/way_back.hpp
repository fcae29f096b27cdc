// `collate.hpp`, and the way back from a model's output to the rows.
#pragma once

#include "collate.hpp"

#include "way_back/pool.hpp"
#include "way_back/restore.hpp"
#include "way_back/subsampled.hpp"
#include "way_back/unpad.hpp"
