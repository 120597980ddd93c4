/* Finds the new inputs that are vanished ones at another path, so that write_mode: append does not
 * add their rows twice. */
#pragma once

#include "core/ingest/changes.h"

/* Sets the forerunners, whose sizes say how much of each new input to fingerprint apart. */
int moves_find_forerunners(struct changes *changes, struct error *err) MUST_CHECK;
/* Needs the inputs' fingerprints. Marks each such input unchanged, or changed if it grew, and
 * forgets its old path. Fails on one that may or may not be a copy. */
int moves_follow(struct changes *changes, struct error *err) MUST_CHECK;
