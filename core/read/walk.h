/* Matches a table's path against the folders on disk, for listing.c. */
#pragma once

#include "core/read/listing.h"

/* Gives paths alone, which live in `arena`, in any order. Some may repeat, or not be regular
 * files. Free found->files whether or not this fails. */
int walk_inputs(const struct table_config *table, struct arena *arena, struct input_list *found,
                struct error *err) MUST_CHECK;
