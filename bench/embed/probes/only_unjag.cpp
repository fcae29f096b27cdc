// The part of the compile time that is parsing.
#include <unjag/unjag.hpp>
