#include "core/base/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "core/base/memory.h"

struct pattern {
    pcre2_code *code;
    pcre2_match_data *match;
};

static int pattern_error(struct error *err, int code)
{
    PCRE2_UCHAR cause[256];
    pcre2_get_error_message(code, cause, sizeof cause);
    return error_set(err, ERROR_USAGE, "%s", (const char *)cause);
}

static pcre2_code *compile(const char *expression, uint32_t flags, struct error *err)
{
    int cause;
    size_t offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED,
                      flags | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &cause, &offset, NULL);
    if (!code) {
        pattern_error(err, cause);
        error_prefix(err, "bad regular expression at character %zu", offset);
    }
    return code;
}

struct pattern *pattern_create(const char *expression, bool whole, struct error *err)
{
    pcre2_code *code = compile(expression, whole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0, err);
    if (!code)
        return NULL;
    /* Where there is no JIT, pcre2_match interprets. */
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    struct pattern *pattern = memory_new(1, sizeof *pattern);
    *pattern = (struct pattern){code, pcre2_match_data_create_from_pattern(code, NULL)};
    return pattern;
}

void pattern_destroy(struct pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern);
}

static int match(struct pattern *pattern, struct bytes text, uint32_t flags)
{
    return pcre2_match(pattern->code, (PCRE2_SPTR)text.data, text.size, 0, flags, pattern->match,
                       NULL);
}

int pattern_match(struct pattern *pattern, struct bytes text, struct error *err)
{
    int result = match(pattern, text, 0);
    /* Long texts outgrow the JIT's small stack; the interpreter uses the heap. */
    if (result == PCRE2_ERROR_JIT_STACKLIMIT)
        result = match(pattern, text, PCRE2_NO_JIT);
    if (result >= 0 || result == PCRE2_ERROR_NOMATCH)
        return result >= 0;
    return pattern_error(err, result);
}

static uint32_t pattern_info(const struct pattern *pattern, uint32_t what)
{
    uint32_t number = 0;
    pcre2_pattern_info(pattern->code, what, &number);
    return number;
}

size_t pattern_group_count(const struct pattern *pattern)
{
    return pattern_info(pattern, PCRE2_INFO_CAPTURECOUNT);
}

const char *pattern_group_name(const struct pattern *pattern, size_t group)
{
    PCRE2_SPTR entry;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMETABLE, &entry);
    for (uint32_t left = pattern_info(pattern, PCRE2_INFO_NAMECOUNT); left > 0; left--) {
        if ((size_t)(entry[0] << 8 | entry[1]) == group)
            return (const char *)entry + 2;
        entry += pattern_info(pattern, PCRE2_INFO_NAMEENTRYSIZE);
    }
    return NULL;
}

struct bytes pattern_group(const struct pattern *pattern, size_t group, struct bytes text)
{
    const size_t *ends = pcre2_get_ovector_pointer(pattern->match) + 2 * group;
    if (ends[0] == PCRE2_UNSET)
        return (struct bytes){0};
    return (struct bytes){text.data + ends[0], ends[1] - ends[0]};
}
