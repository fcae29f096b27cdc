#include "module.hpp"

batch FUNCTION(const id_rows& rows) { return collate(uj::borrow(col::ids = rows)); }
