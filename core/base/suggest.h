/* Finds the known word that a mistyped one most likely stands for. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* Start with {.typed = word}, then offer each known word. */
struct suggestion {
    const char *typed;
    const char *nearest; /* NULL until a word is offered */
    size_t distance;
};

/* Borrows `known`. */
void suggestion_offer(struct suggestion *suggestion, const char *known);
/* Whether the nearest word is near enough for a slip of the fingers to explain it. */
static inline bool suggestion_is_close(const struct suggestion *suggestion)
{
    return suggestion->nearest &&
           (suggestion->distance <= 2 || suggestion->distance <= strlen(suggestion->typed) / 3);
}
