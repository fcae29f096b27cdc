// Fields, their kinds, and records: enough for a header that only declares a model's fields.
#pragma once

#include "schema/field.hpp"
#include "schema/record.hpp"
