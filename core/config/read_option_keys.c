/* The keys under read_options:. */
#include <iconv.h>
#include <strings.h>

#include "core/config/draft.h"
#include "core/table/moment.h"

static bool text_is(const char *text, const char *word)
{
    return strcasecmp(text, word) == 0;
}

static void read_character(const struct entry *entry)
{
    const char *text = entry->value->text;
    if (text_is(text, "\\t") || text_is(text, "tab"))
        text = "\t";
    if (strlen(text) == 1 && !strchr("\r\n", *text))
        *(char *)entry->field = *text;
    else
        node_expected(entry->loader, entry->value, "one ASCII character in quotes");
}

static void read_quote(const struct entry *entry)
{
    const struct node *value = entry->value;
    if (value->kind == NODE_SCALAR && (text_is(value->text, "none") || !*value->text))
        *(char *)entry->field = 0;
    else
        read_character(entry);
}

static void read_encoding(const struct entry *entry)
{
    const char **encoding = entry->field;
    const char *name = node_text(entry->loader, entry->value);
    if (!name || text_is(name, "utf-8") || text_is(name, "utf8") || text_is(name, "utf-8-sig"))
        return;
    /* Python's spelling, which iconv lacks. */
    *encoding = text_is(name, "latin-1") ? "latin1" : name;
    iconv_t converter = iconv_open("UTF-8", *encoding);
    bool known = (intptr_t)converter != -1;
    if (known)
        iconv_close(converter);
    if (!known || !*name || strchr(name, '/'))
        node_expected(entry->loader, entry->value,
                      "a name that `iconv -l` lists, such as latin1, cp1252 or utf-16");
}

static void read_date_format(const struct entry *entry)
{
    const char *format = entry->value->text, *unknown = moment_format_unknown(format);
    if (unknown)
        node_refuse(entry->loader, entry->value, "%.2s is not a known directive", unknown);
    else if (!strchr(format, '%'))
        node_expected(entry->loader, entry->value, "a format such as \"%d/%m/%Y\"");
    else if (moment_format_mistake(format))
        node_refuse(entry->loader, entry->value, "%s", moment_format_mistake(format));
    else
        read_text(entry);
}

static const struct choice decimal_marks[] = {{".", .number = '.'}, {",", .number = ','}, {0}};

static void read_thousands(const struct entry *entry)
{
    const char *text = entry->value->text;
    if (strlen(text) == 1 && strchr(",.' _", *text))
        read_character(entry);
    else
        node_expected(entry->loader, entry->value, "a comma, a point, a space, ' or _");
}

static const struct choice bad_row_actions[] = {
    {"error", .number = false}, {"quarantine", .number = true}, {0}};

const struct key read_option_keys[] = {
    {"delim", read_character, TABLE(read.delimiter)},
    {"quote", read_quote, TABLE(read.quote)},
    {"header", read_boolean, TABLE(read.header)},
    {"skip", read_integer, TABLE(read.skip), .max = MAX_COUNT},
    {"encoding", read_encoding, TABLE(read.encoding)},
    {"trim", read_boolean, TABLE(read.trim)},
    {"null_values", read_list, TABLE(read.null_values)},
    {"date_format", read_date_format, TABLE(read.date_format)},
    {"decimal", read_choice, TABLE(read.decimal), .choices = decimal_marks},
    {"thousands", read_thousands, TABLE(read.thousands)},
    {"on_bad_row", read_choice, TABLE(read.quarantine), .choices = bad_row_actions},
    {"max_bad_rows", read_integer, TABLE(read.max_bad_rows), .max = MAX_COUNT},
    {0},
};

void read_read_options(const struct entry *entry)
{
    const struct read_options *options = entry->field;
    read_section(entry);
    if (options->delimiter && options->delimiter == options->quote)
        node_refuse(entry->loader, entry->value, "delim and quote must differ");
    if (options->decimal && options->decimal == options->thousands)
        node_refuse(entry->loader, entry->value, "decimal and thousands must differ");
}
