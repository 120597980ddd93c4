#include "core/base/suggest.h"

#include <ctype.h>
#include <string.h>

#include "core/base/memory.h"

enum { MAX_COMPARED = 48 };

static bool letters_match(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, MAX_COMPARED), columns = strnlen(b, MAX_COMPARED);
    size_t cost[MAX_COMPARED + 1][MAX_COMPARED + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = cost[i - 1][j - 1] + !letters_match(a[i - 1], b[j - 1]);
            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

void suggestion_offer(struct suggestion *suggestion, const char *known)
{
    const char *typed = suggestion->typed;
    size_t distance = edit_distance(typed, known);
    /* People shorten and lengthen names: "mem" for mem_per_node, "delimiter" for delim. */
    if (strlen(typed) >= 3 && strlen(known) >= 3 && (strstr(known, typed) || strstr(typed, known)))
        distance = MIN(distance, 2);
    if (!suggestion->nearest || distance < suggestion->distance) {
        suggestion->nearest = known;
        suggestion->distance = distance;
    }
}
