// The costliest of what the upper layers include. It has nothing of the library, so a missing include still shows.
#include <functional>
#include <ranges>
#include <xsimd/xsimd.hpp>
