/* How the user's Python is started on core/map/fairway_runner. */
#pragma once

#include <stdlib.h>

/* For install_path. */
#define PYTHON_RUNNER_PATH "libexec/fairway/fairway_runner/__main__.py"

#define DEFAULT_PYTHON "python3"

static inline const char *user_python(void)
{
    const char *named = getenv("FAIRWAY_PYTHON");
    return named && *named ? named : DEFAULT_PYTHON;
}
