/* Joins tasks' values, and columns of the caller's own, into one table, and prints it.
 *
 * Values' columns match by name. Where tasks disagree on a column's type, it gets one that holds
 * them all: so every value is surveyed before any is added. Columns stand in order of arrival. */
#pragma once

#include "core/map/value.h"
#include "core/write/printer.h"

struct sheet;

/* Values' pickles are left out; or, with `wants_pickles`, all else is. */
struct sheet *sheet_create(struct print_target target, bool wants_pickles);
/* Accepts NULL. */
void sheet_destroy(struct sheet *sheet);

/* Returns the column's position. Its name gets a _ before it if a value's column has that name. */
size_t sheet_declare(struct sheet *sheet, const char *name, enum type_id type);
int sheet_survey(struct sheet *sheet, struct value value, struct error *err) MUST_CHECK;
int sheet_start(struct sheet *sheet, struct error *err) MUST_CHECK;

/* Adds rows that are all null, for the calls below to fill. Each of those sets every such row. */
int sheet_add_rows(struct sheet *sheet, size_t rows, struct error *err) MUST_CHECK;
int sheet_set_value(struct sheet *sheet, struct value value, struct error *err) MUST_CHECK;
/* Bytes that are not UTF-8 become U+FFFD. */
void sheet_set_text(struct sheet *sheet, size_t column, struct bytes text);
/* For a BIGINT or a DOUBLE. */
void sheet_set_number(struct sheet *sheet, size_t column, double number);

int sheet_finish(struct sheet *sheet, struct error *err) MUST_CHECK;
