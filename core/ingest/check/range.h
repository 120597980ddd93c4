/* check_range: its bounds in a column's own terms, and the loops that apply them. */
#pragma once

#include "core/ingest/check/key.h"
#include "core/ingest/check/rule.h"

/* Reads a value as a config spells it, in a type that is not text. */
bool scalar_parse(struct bytes text, struct type type, union scalar *value);

/* Fails if a bound is not of the column's kind, as a date is not for a number. */
int range_bind(struct rule *rule, struct error *err) MUST_CHECK;

/* A text is compared as the number or the time that it spells, and fails if it spells none. */
bool range_holds_text(const struct rule *rule, struct bytes text);
/* As rule_apply, for a column that is not text. */
size_t range_apply(const struct rule *rule, const struct column *column, size_t first, size_t count,
                   uint32_t *offenders);
