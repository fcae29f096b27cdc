// unjag, and what a language model's serving step needs on top of it.
#pragma once

#include "unjag.hpp"

#include "sequence/resume.hpp"

#include "collate/outputs/cache.hpp"
#include "collate/outputs/cache_masks.hpp"
#include "collate/outputs/lists.hpp"
#include "collate/outputs/pages.hpp"
