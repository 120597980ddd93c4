/* What users' Python has imported. core/map/fairway_runner/imports.py keeps notes of it in a
 * folder: files named *.note, in which each import is "SIZE MODIFIED_NS PATH" and a NUL. */
#pragma once

#include "core/base/memory.h"

/* Returns a noted file that is no longer as it was, in `arena`; or NULL. Python ran in `base`.
 * A file that is gone does not count: libraries import temporary files of their own making. */
const char *imports_find_changed(struct arena *arena, const char *notes, const char *base);
