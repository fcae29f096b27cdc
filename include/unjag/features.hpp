// Opt-in: unjag, and what speech, vision and graphs add to it.
#pragma once

#include "unjag.hpp"

#include "sequence/live_windows.hpp"

#include "collate/outputs/with_width.hpp"
#include "collate/values/channels_first.hpp"
#include "collate/values/pixel_mask.hpp"
#include "collate/values/transforms.hpp"
