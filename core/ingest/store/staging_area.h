/* The folder below TEMP/TABLE that holds a table's staged rows and its journal. It outlasts a
 * failed or killed run. Nothing else in TEMP/TABLE is touched. */
#pragma once

#include "core/ingest/store/store.h"
#include "core/read/listing.h"

/* Returns the folder, which exists. It is emptied first if it was made for another config, or if
 * more of it stands for inputs that have changed since than for `inputs`. */
const char *staging_area_open(struct store *store, struct input_list inputs, struct error *err);
int staging_area_remove(struct store *store, struct error *err) MUST_CHECK;
