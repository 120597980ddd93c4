/* Words for the user, on stderr. */
#pragma once

#include "core/base/buffer.h"

/* Prints "fairway: ..." as one line, over any progress bar. */
void message_print(const char *format, ...) PRINTF_LIKE(1);

/* Short texts, returned by value for use inside a printf call: size_text(n).text. */
struct short_text {
    char text[256];
};

/* "512 B", "1.4 GiB". */
struct short_text size_text(uint64_t bytes);
/* "0.42 s", "3 min 5 s", "2 h 10 min". */
struct short_text duration_text(double seconds);
/* A value from the user's data in double quotes, cut short, with control characters escaped. */
struct short_text quoted_text(struct bytes value);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
