/* Finds the parts of the fairway that is running. */
#pragma once

#include "core/base/error.h"

/* The running program's absolute path. The caller frees it. */
char *program_path(void);
/* A path below the folder that holds bin/ and libexec/fairway/, such as "bin/fairway". It is found
 * from the running program, in the build tree and when installed. The caller frees it. */
char *install_path(const char *relative);
/* The program libexec/fairway/NAME, or NULL if this build lacks it. The caller frees it. */
char *helper_path(const char *name);
/* A variable of the shared object libexec/fairway/MODULE, which stays loaded. NULL on failure. */
const void *helper_symbol(const char *module, const char *name, struct error *err);
