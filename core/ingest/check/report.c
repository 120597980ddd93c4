#include "core/ingest/check/report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/base/interner.h"
#include "core/base/pattern.h"

/* An error's message holds 8 KiB. Places give way first, so that more rules can be named. */
enum { ROOM_FOR_PLACES = 4096, ROOM_FOR_RULES = 7000, MAX_LINE_BYTES = 900, MAX_LISTED = 10 };

void report_failure(struct report *report, const char *rule, const char *format, ...)
{
    report->failures++;
    if (report->text.size > ROOM_FOR_RULES)
        return;
    char line[MAX_LINE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    buffer_format(&report->text, "\n  %s: %s", rule, line);
    report->shown++;
}

static void place_format(struct buffer *out, struct row_place place)
{
    buffer_format(out, "%s%s%s:%" PRIu64, place.path, place.member ? "/" : "",
                  place.member ? place.member : "", place.line);
}

void report_place(struct report *report, struct row_place place, const char *column,
                  const struct bytes *value, const struct row_place *earlier)
{
    struct buffer *out = &report->text;
    if (out->size > ROOM_FOR_PLACES)
        return;
    buffer_format(out, "\n    ");
    place_format(out, place);
    buffer_format(out, ": column %s %s %s", quoted_text(bytes_of(column)).text,
                  value ? "holds" : "is", value ? quoted_text(*value).text : "null");
    if (earlier) {
        buffer_format(out, ", as does ");
        place_format(out, *earlier);
    }
}

static void report_rows(struct report *report, const struct verdict_request *request)
{
    const struct validations *rules = &request->table->validations;
    uint64_t rows = 0;
    for (size_t i = 0; i < request->input_count; i++)
        rows += request->inputs[i].rows;
    if (rules->min_rows >= 0 && rows < (uint64_t)rules->min_rows)
        report_failure(report, "min_rows", "the table has %" PRIu64 " row%s, fewer than %" PRId64,
                       rows, plural(rows), rules->min_rows);
    if (rules->max_rows >= 0 && rows > (uint64_t)rules->max_rows)
        report_failure(report, "max_rows", "the table has %" PRIu64 " row%s, more than %" PRId64,
                       rows, plural(rows), rules->max_rows);
}

/* Returns whether the name is new to the set. */
static bool names_add(struct interner *names, const char *name)
{
    struct buffer folded = {0};
    uint32_t count = names->count;
    name_fold(bytes_of(name), &folded);
    interner_add(names, buffer_bytes(&folded));
    buffer_release(&folded);
    return names->count > count;
}

/* Reports those of `names` that are not in `known`, and releases `known`. */
static void report_strangers(struct report *report, struct string_list names,
                             struct interner *known, const char *what)
{
    struct buffer list = {0};
    size_t count = 0;
    for (size_t i = 0; i < names.count; i++)
        if (names_add(known, names.items[i]) && count++ < MAX_LISTED)
            buffer_format(&list, "%s%s", list.size ? ", " : "",
                          quoted_text(bytes_of(names.items[i])).text);
    if (count)
        report_failure(report, "expected_columns", "%zu %s column%s: %s%s", count, what,
                       plural(count), buffer_string(&list), count > MAX_LISTED ? ", ..." : "");
    buffer_release(&list);
    interner_release(known);
}

/* Columns that the config itself adds surprise nobody. */
static void expect_added_columns(struct interner *expected, const struct table_config *table)
{
    struct error err;
    struct pattern *pattern =
        table->naming_pattern ? pattern_create(table->naming_pattern, false, &err) : NULL;
    for (size_t group = 1; pattern && group <= pattern_group_count(pattern); group++)
        if (pattern_group_name(pattern, group))
            names_add(expected, pattern_group_name(pattern, group));
    pattern_destroy(pattern);
    for (size_t i = 0; i < table->metadata.count; i++)
        names_add(expected, table->metadata.items[i].key);
}

static void report_columns(struct report *report, const struct table_config *table,
                           struct schema schema)
{
    struct string_list expected = table->validations.expected_columns;
    struct string_list present = {memory_new(schema.count, sizeof *present.items), schema.count};
    struct interner known = {0};
    for (size_t i = 0; i < schema.count; i++)
        names_add(&known, present.items[i] = schema.fields[i].name);
    report_strangers(report, expected, &known, "missing");
    if (table->validations.only_expected_columns) {
        for (size_t i = 0; i < expected.count; i++)
            names_add(&known, expected.items[i]);
        expect_added_columns(&known, table);
        report_strangers(report, present, &known, "unexpected");
    }
    free(present.items);
}

void report_shape(struct report *report, const struct verdict_request *request)
{
    report_rows(report, request);
    report_columns(report, request->table, request->schema);
}

int report_conclude(struct report *report, const char *table, struct error *err)
{
    if (!report->failures)
        return 0;
    if (report->shown < report->failures)
        buffer_format(&report->text, "\n  and %zu more", report->failures - report->shown);
    error_set(err, ERROR_DATA, "table \"%s\" failed %zu validation%s:%s", table, report->failures,
              plural(report->failures), buffer_string(&report->text));
    return error_hint(
        err,
        "mend the data or the rules under validations:, and run again; the table was not changed");
}
