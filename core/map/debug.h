#pragma once

#include "core/map/spec.h"

/* Runs map's first input once, here, with our terminal: nothing is captured or recorded, and there
 * is no time limit. Fails with ERROR_FAILED if the task does. */
int map_debug(const struct map_spec *spec, const char *work, struct error *err) MUST_CHECK;
