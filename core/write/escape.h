/* Makes UTF-8 text safe to stand in another format. Each function appends to `out`. */
#pragma once

#include "core/table/batch.h"

/* With its quotes. */
void escape_json(struct buffer *out, struct bytes text);
/* For an element or a quoted attribute. What XML 1.0 cannot hold at all becomes U+FFFD. */
void escape_xml(struct buffer *out, struct bytes text);
/* Quoted where it must be. With `guards`, a spreadsheet cannot take it for a formula. */
void escape_csv(struct buffer *out, struct bytes text, bool guards);
/* On one line, and with nothing that a terminal would obey. */
void escape_terminal(struct buffer *out, struct bytes text);
/* Any bytes, in hexadecimal. */
void escape_binary(struct buffer *out, struct bytes bytes);

/* Appends as JSON the text that column_format gave for a value of `type`. */
void escape_json_value(struct buffer *out, struct type type, struct bytes text);
