/* Users' regular expressions, on PCRE2, over UTF-8. A pattern serves one thread at a time. */
#pragma once

#include "core/base/buffer.h"

struct pattern;

/* With `whole`, a match must span all of the text. Fails with ERROR_USAGE and no place. */
struct pattern *pattern_create(const char *expression, bool whole, struct error *err);
void pattern_destroy(struct pattern *pattern);

/* Returns 1 or 0. Fails with ERROR_USAGE if the expression backtracks past PCRE2's limits. */
int pattern_match(struct pattern *pattern, struct bytes text, struct error *err) MUST_CHECK;

/* Groups count from 1, in the order in which they open. */
size_t pattern_group_count(const struct pattern *pattern);
/* NULL for a group that has no name. */
const char *pattern_group_name(const struct pattern *pattern, size_t group);
/* What a group took from `text` in the last match; data is NULL if it took no part. */
struct bytes pattern_group(const struct pattern *pattern, size_t group, struct bytes text);
