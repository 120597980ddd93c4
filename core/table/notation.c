#include "core/table/notation.h"

#include <math.h>
#include <strings.h>

static enum date_order order_of(const char *format)
{
    const char *day = strstr(format, strstr(format, "%e") ? "%e" : "%d");
    const char *month = strstr(format, "%m");
    const char *year = strcasestr(format, "%y");
    /* A format that starts with the year says nothing about dates that end with it. */
    if (!day || !month || (year && year < day && year < month))
        return ORDER_UNKNOWN;
    return day < month ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
}

struct notation notation_of(char decimal, char thousands, const char *date_format)
{
    struct notation notation = {
        .style_given = decimal || thousands,
        .date_format = date_format,
        .order = date_format ? order_of(date_format) : ORDER_UNKNOWN,
    };
    static const struct number_style usual[] = {{'.', ','}, {',', '.'}};
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        struct number_style style = usual[i];
        if ((decimal && decimal != style.decimal) || thousands == style.decimal)
            continue;
        notation.styles[notation.style_count++] = (struct number_style){style.decimal, thousands};
        if (!thousands)
            notation.styles[notation.style_count++] = style;
    }
    if (!notation.style_count)
        notation.styles[notation.style_count++] = (struct number_style){decimal, thousands};
    return notation;
}

static bool is_word(struct bytes text, const char *word)
{
    return text.size == strlen(word) && (text.data[0] | 0x20) == (word[0] | 0x20) &&
           strncasecmp(text.data, word, text.size) == 0;
}

bool text_is_null_word(struct bytes text)
{
    static const char *const words[] = {"NA",  "NULL", ".",    "N/A",  "NaN",   "NaT",
                                        "\\N", "None", "#N/A", "<NA>", "#NULL!"};
    if (text.size == 0 || text.size > 6 || (text.data[0] >= '0' && text.data[0] <= '9'))
        return text.size == 0;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (is_word(text, words[i]))
            return true;
    }
    return false;
}

bool text_to_boolean(struct bytes text, bool *value)
{
    *value = is_word(text, "true");
    return *value || is_word(text, "false");
}

bool text_to_special_double(struct bytes text, double *value)
{
    bool negative = text.size && text.data[0] == '-';
    size_t sign = negative || (text.size && text.data[0] == '+');
    struct bytes word = {text.data + sign, text.size - sign};
    *value = negative ? -INFINITY : INFINITY;
    if (is_word(word, "inf") || is_word(word, "infinity"))
        return true;
    *value = NAN;
    return is_word(word, "nan");
}
