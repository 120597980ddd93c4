#include "core/write/escape.h"

#include <ctype.h>

static void append_text(struct buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}

static bool append_spacing(struct buffer *out, char byte)
{
    const char *escape = byte == '\n' ? "\\n" : byte == '\r' ? "\\r" : byte == '\t' ? "\\t" : NULL;
    if (escape)
        append_text(out, escape);
    return escape;
}

void escape_json(struct buffer *out, struct bytes text)
{
    buffer_append_byte(out, '"');
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == '"' || byte == '\\')
            buffer_append_byte(out, '\\');
        if ((unsigned char)byte >= ' ')
            buffer_append_byte(out, byte);
        else if (!append_spacing(out, byte))
            buffer_format(out, "\\u%04x", byte);
    }
    buffer_append_byte(out, '"');
}

void escape_xml(struct buffer *out, struct bytes text)
{
    /* A parser would turn the spacing characters into others. */
    static const char *const entities['>' + 1] = {
        ['\t'] = "&#9;", ['\n'] = "&#10;", ['\r'] = "&#13;", ['"'] = "&quot;",
        ['&'] = "&amp;", ['<'] = "&lt;",   ['>'] = "&gt;"};
    const unsigned char *bytes = (const unsigned char *)text.data;
    for (size_t i = 0; i < text.size; i++) {
        bool is_noncharacter =
            bytes[i] == 0xef && i + 2 < text.size && bytes[i + 1] == 0xbf && bytes[i + 2] >= 0xbe;
        if (bytes[i] < COUNT_OF(entities) && entities[bytes[i]])
            append_text(out, entities[bytes[i]]);
        else if (bytes[i] < ' ' || is_noncharacter)
            append_text(out, "\xef\xbf\xbd");
        else
            buffer_append_byte(out, text.data[i]);
        i += is_noncharacter ? 2 : 0;
    }
}

static bool is_one_of(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

/* A signed number is harmless, and common in text columns. */
static bool is_formula(struct bytes text)
{
    if (!text.size || !is_one_of(text.data[0], "=+-@\t\r"))
        return false;
    size_t end = 1;
    while (end < text.size && is_one_of(text.data[end], "0123456789.,"))
        end++;
    return end < text.size || !is_one_of(text.data[0], "+-");
}

void escape_csv(struct buffer *out, struct bytes text, bool guards)
{
    bool is_quoted = !text.size || text.data[0] == ' ' || text.data[text.size - 1] == ' ';
    /* Some spreadsheets also split at semicolons and tabs. */
    for (size_t i = 0; i < text.size && !is_quoted; i++)
        is_quoted = is_one_of(text.data[i], ",\"\r\n;\t");
    if (is_quoted)
        buffer_append_byte(out, '"');
    if (guards && is_formula(text))
        buffer_append_byte(out, '\'');
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '"')
            buffer_append_byte(out, '"');
        buffer_append_byte(out, text.data[i]);
    }
    if (is_quoted)
        buffer_append_byte(out, '"');
}

void escape_terminal(struct buffer *out, struct bytes text)
{
    const unsigned char *bytes = (const unsigned char *)text.data;
    for (size_t i = 0; i < text.size; i++) {
        if (bytes[i] == 0xc2 && i + 1 < text.size && bytes[i + 1] < 0xa0)
            buffer_format(out, "\\x%02x", bytes[++i]);
        else if (bytes[i] >= ' ' && bytes[i] != 0x7f)
            buffer_append_byte(out, text.data[i]);
        else if (!append_spacing(out, text.data[i]))
            buffer_format(out, "\\x%02x", bytes[i]);
    }
}

void escape_binary(struct buffer *out, struct bytes bytes)
{
    for (size_t i = 0; i < 2 * bytes.size; i++)
        buffer_append_byte(
            out, "0123456789abcdef"[(unsigned char)bytes.data[i / 2] >> (i % 2 ? 0 : 4) & 15]);
}

void escape_json_value(struct buffer *out, struct type type, struct bytes text)
{
    bool is_string = type_is_text(type) || type.id == TYPE_DATE || type.id == TYPE_TIMESTAMP ||
                     type.id == TYPE_TIME;
    if (type.id == TYPE_FLOAT || type.id == TYPE_DOUBLE)
        is_string = !isdigit((unsigned char)text.data[text.size - 1]);
    if (is_string)
        escape_json(out, text);
    else
        buffer_append(out, text.data, text.size);
}
