// Parsing the library is about half the time of a small test.
#include <unjag/unjag.hpp>
