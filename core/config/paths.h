/* Paths as people write them in a config. Results live in the arena. */
#pragma once

#include "core/base/memory.h"

/* Expands a leading ~ or ~user, $VAR and ${VAR}; $$ is a dollar sign. Fails with ERROR_USAGE and no
 * place if the path is empty, or a variable is unset or empty. */
const char *path_expand(struct arena *arena, const char *path, struct error *err);

/* `path` from the absolute `folder`, without ".", ".." and spare slashes. Links are followed only
 * where ".." needs it. */
const char *path_absolute(struct arena *arena, const char *folder, const char *path);

/* `name` in the user's $XDG_STATE_HOME/fairway, by default ~/.local/state/fairway. */
const char *path_in_state(struct arena *arena, const char *name, struct error *err);

/* An absolute path with the links followed in as much of it as exists. */
const char *path_real(struct arena *arena, const char *path);
