/* One value from its text, in any spelling. column_parse is the quick way to do many. */
#pragma once

#include "core/table/evidence.h"

enum value_outcome {
    VALUE_READ,
    VALUE_NULL,
    VALUE_MISFIT,
};

/* For every type but the text ones. Writes type_width bytes at `value` only if it is read. A
 * reading whose style or order is not settled takes just the values that do not depend on it. */
enum value_outcome value_parse(struct bytes text, const struct reading *reading,
                               const struct notation *notation, void *value);

/* What is parsed of a cell: a declared type forgives spaces around it. */
struct bytes value_text(struct bytes cell, const struct reading *reading);
