#include "core/sql/quote.h"

static void put_quoted(struct buffer *sql, const char *text, char quote)
{
    buffer_append_byte(sql, quote);
    for (; *text; text++) {
        if (*text == quote)
            buffer_append_byte(sql, quote);
        buffer_append_byte(sql, *text);
    }
    buffer_append_byte(sql, quote);
}

void sql_put_name(struct buffer *sql, const char *name)
{
    put_quoted(sql, name, '"');
}

void sql_put_text(struct buffer *sql, const char *text)
{
    put_quoted(sql, text, '\'');
}

void sql_put_type(struct buffer *sql, struct type type)
{
    type.nanoseconds &= !type.utc;
    buffer_format(sql, "%s", type_name(type).text);
}
