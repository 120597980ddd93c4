/* Finds the new inputs that are vanished ones at another path, so that write_mode: append does not
 * add their rows twice. */
#pragma once

#include "core/ingest/changes.h"

/* Needs the inputs' fingerprints. Marks each such input unchanged, and forgets its old path. Fails
 * on one that may or may not be a copy. */
int moves_follow(struct changes *changes, struct error *err) MUST_CHECK;
