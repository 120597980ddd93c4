#include "core/config/settings.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

enum { MAX_DIGITS = 9 };

/* Moves past a whole number. */
static bool take_number(const char **text, uint64_t *number)
{
    size_t digits = strspn(*text, "0123456789");
    *number = strtoull(*text, NULL, 10);
    *text += digits;
    return digits > 0 && digits <= MAX_DIGITS;
}

static bool parse_word(const char *text, uint64_t *number)
{
    *number = 0;
    for (const char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_-.,:+@/", *at))
            return false;
    return *text && *text != '-';
}

static bool parse_count(const char *text, uint64_t *number)
{
    return take_number(&text, number) && !*text;
}

static bool parse_positive(const char *text, uint64_t *number)
{
    return parse_count(text, number) && *number > 0;
}

/* Finds `text` among words that stand for 0 and 1 in turn. */
static bool parse_either(const char *text, const char *const *words, uint64_t *number)
{
    for (size_t i = 0; words[i]; i++) {
        *number = i % 2;
        if (strcasecmp(text, words[i]) == 0)
            return true;
    }
    return false;
}

static bool parse_switch(const char *text, uint64_t *number)
{
    return parse_either(text, (const char *[]){"false", "true", "no", "yes", "off", "on", NULL},
                        number);
}

static bool parse_engine(const char *text, uint64_t *number)
{
    return parse_either(text, (const char *[]){"local", "mpi", "duckdb", "pyspark", NULL}, number);
}

static bool parse_memory(const char *text, uint64_t *mebibytes)
{
    static const char units[] = "KMGT";
    char *end;
    double size = strtod(text, &end);
    if (end == text || (size_t)(end - text) != strspn(text, "0123456789."))
        return false;
    end += *end == ' ';
    const char *unit = strchr(units, *end ? toupper((unsigned char)*end++) : 'M');
    if (!unit || (*end && strcasecmp(end, "B") != 0 && strcasecmp(end, "iB") != 0))
        return false;
    size = ceil(ldexp(size, 10 * ((int)(unit - units) - 1)));
    *mebibytes = (uint64_t)MIN(size, UINT32_MAX);
    return size < UINT32_MAX;
}

/* M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. */
static bool parse_time(const char *text, uint64_t *seconds)
{
    uint64_t days = 0, parts[3] = {0};
    bool has_days = strchr(text, '-');
    if (has_days && (!take_number(&text, &days) || *text++ != '-'))
        return false;
    size_t count = 0;
    for (;; text++) {
        if (count == COUNT_OF(parts) || !take_number(&text, &parts[count++]))
            return false;
        if (*text != ':')
            break;
    }
    if (has_days || count == 3)
        *seconds = ((days * 24 + parts[0]) * 60 + parts[1]) * 60 + parts[2];
    else
        *seconds = parts[0] * 60 + parts[1];
    return !*text && *seconds > 0;
}

static const struct {
    bool (*parse)(const char *text, uint64_t *number);
    const char *expected;
} kinds[] = {
    [SETTING_WORD] = {parse_word, "a name of letters, digits and _-.,:+@/"},
    [SETTING_COUNT] = {parse_count, "a whole number"},
    [SETTING_POSITIVE] = {parse_positive, "a whole number above 0"},
    [SETTING_SWITCH] = {parse_switch, "true or false"},
    [SETTING_MEMORY] = {parse_memory, "a size such as 16G or 500M"},
    [SETTING_TIME] = {parse_time, "a time such as 90 (minutes), 04:00:00 or 2-00:00:00"},
    [SETTING_ENGINE] = {parse_engine, "local or mpi"},
};

int setting_parse(struct setting *setting, enum setting_kind kind, const char *text,
                  enum origin origin, struct error *err)
{
    uint64_t number;
    if (!kinds[kind].parse(text, &number))
        return error_set(err, ERROR_USAGE, "expected %s, not %s", kinds[kind].expected,
                         quoted_text(bytes_of(text)).text);
    if (origin >= setting->origin)
        *setting = (struct setting){origin, text, number};
    return 0;
}

int settings_choose_memory(struct settings *settings, struct error *err)
{
    struct setting *node = &settings->mem_per_node, *cpu = &settings->mem_per_cpu;
    if (node->origin == cpu->origin && node->origin != ORIGIN_UNSET)
        return error_set(err, ERROR_USAGE, "give memory per node or per CPU, not both");
    *(node->origin < cpu->origin ? node : cpu) = (struct setting){0};
    return 0;
}
