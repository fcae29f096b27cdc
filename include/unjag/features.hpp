// Opt-in: unjag, and what speech, vision and graphs add to it.
#pragma once

#include "unjag.hpp"

#include "sequence/live_windows.hpp"

#include "collate/outputs/with_width.hpp"
#include "collate/wrappers/channels_first.hpp"
#include "collate/wrappers/pixel_mask.hpp"
#include "collate/wrappers/transforms.hpp"
