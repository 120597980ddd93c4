/* The secret that every request must carry. */
#pragma once

#include <stdbool.h>

#include "core/base/error.h"

enum { TOKEN_MIN_BYTES = 16, TOKEN_MAX_BYTES = 256 };

struct token {
    char text[TOKEN_MAX_BYTES + 1]; /* padded with NULs */
};

/* Creates the file if it is missing. Refuses a link, and a file that is not ours alone. */
int token_load(struct token *token, const char *path, struct error *err) MUST_CHECK;
/* `header` is that of Authorization, or NULL. The time taken tells nothing of the token. */
bool token_admits(const struct token *token, const char *header);
