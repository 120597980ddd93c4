/* What the user is told of a conversion, and the rejects that are saved for them. */
#include <inttypes.h>

#include "core/ingest/convert/hive.h"
#include "core/ingest/convert/rejects.h"
#include "core/ingest/convert/state.h"
#include "core/read/file_name.h"
#include "core/table/value.h"

enum { WRITE_BYTES = 1 << 20, MAX_COLUMN_NOTES = 20 };

static const char *input_name(const struct conversion *conversion, size_t input)
{
    return path_within(conversion->request.inputs.files[input].path,
                       conversion->request.table->project_dir);
}

struct reject_writer {
    const struct conversion *conversion;
    const struct placed_part *parts; /* of the split in hand */
    const struct file *out;
    struct buffer lines;
};

static int flush_lines(struct reject_writer *writer, struct error *err)
{
    struct bytes lines = buffer_bytes(&writer->lines);
    writer->lines.size = 0;
    return file_write(writer->out, lines, err);
}

static int write_reject(void *arg, const struct reject *reject, struct error *err)
{
    struct reject_writer *writer = arg;
    const struct placed_part *placed = &writer->parts[reject->part];
    struct reject located = *reject;
    located.line += placed->lines_before;
    reject_put_json(&writer->lines, &located, input_name(writer->conversion, placed->input),
                    placed->part->member);
    return writer->lines.size >= WRITE_BYTES ? flush_lines(writer, err) : 0;
}

int conversion_write_rejects(struct conversion *conversion, const struct file *out,
                             struct error *err)
{
    struct reject_writer writer = {conversion, conversion->parts, out, {0}};
    int result = 0;
    for (size_t i = 0; i < conversion->split_count && result == 0; i++) {
        const struct outcome *outcome = &conversion->splits[i].outcome;
        if (outcome->rejects_file)
            result = rejects_visit(conversion->request.staging_dir, outcome->rejects_file,
                                   write_reject, &writer, err);
        if (outcome->part_count)
            writer.parts += outcome->part_count;
    }
    if (result == 0)
        result = flush_lines(&writer, err);
    buffer_release(&writer.lines);
    return result;
}

static void report_skipped(const struct conversion *conversion)
{
    for (size_t reason = 0; reason < SKIP_QUARANTINED; reason++) {
        uint64_t count = 0;
        size_t first = 0;
        bool in_others = false;
        for (size_t i = 0; i < conversion->part_count; i++) {
            const struct placed_part *placed = &conversion->parts[i];
            uint64_t skipped = placed->part->progress.skipped[reason];
            first = count ? first : placed->input;
            in_others |= skipped && placed->input != first;
            count += skipped;
        }
        if (count)
            message_print("%s: skipped %" PRIu64 " line%s %s, in %s%s",
                          conversion->request.table->name, count, plural(count),
                          skip_reason_text(reason), input_name(conversion, first),
                          in_others ? " and others" : "");
    }
}

static bool holds_nothing(const struct conversion *conversion, const struct input_state *input)
{
    for (size_t i = input->first_part; i < input->first_part + input->part_count; i++)
        if (conversion->parts[i].part->rows || conversion->parts[i].part->progress.lines)
            return false;
    return !input->remembered.size;
}

/* A failed export and a mistyped glob look like this, and would otherwise pass unseen. */
static void report_empty_inputs(const struct conversion *conversion)
{
    size_t count = 0, first = 0;
    for (size_t i = 0; i < conversion->request.inputs.count; i++)
        if (holds_nothing(conversion, &conversion->inputs[i]) && count++ == 0)
            first = i;
    const struct table_config *table = conversion->request.table;
    if (count)
        message_print("%s: %zu input%s empty%s: %s%s", table->name, count,
                      count == 1 ? " is" : "s are",
                      table->members.count ? ", or without a member that `files` picks" : "",
                      input_name(conversion, first), count > 1 ? " and others" : "");
}

static void report_compressed_twins(const struct conversion *conversion)
{
    struct input_list inputs = conversion->request.inputs;
    struct interner stems = {0};
    for (size_t i = 0; i < inputs.count; i++) {
        if (interner_add(&stems, file_name_less_compression(inputs.files[i].path)) == i)
            continue;
        message_print("%s: %s is read beside another file of that name but for its compression\n"
                      "  hint: if it is a copy, the table has its rows twice; narrow the path",
                      conversion->request.table->name, input_name(conversion, i));
        break;
    }
    interner_release(&stems);
}

/* How many inputs have a column, and the first of them. */
struct presence {
    size_t count, first;
};

/* Inputs with the same evidence have the same columns, so each kind is decoded once. Gives how
 * many inputs have any columns. */
static size_t count_presence(struct conversion *conversion, struct presence *columns)
{
    size_t input_count = conversion->request.inputs.count;
    struct interner kinds = {0};
    struct presence *by_kind = memory_new(input_count, sizeof *by_kind);
    for (size_t i = 0; i < input_count; i++) {
        struct presence *kind = &by_kind[interner_add(&kinds, conversion_evidence(conversion, i))];
        kind->first = kind->count++ ? kind->first : i;
    }
    size_t with_columns = 0;
    for (uint32_t kind = 0; kind < kinds.count; kind++) {
        struct census census = {0};
        struct error unused;
        if (census_merge(&census, kinds.items[kind], &unused) == 0 && census_has_text(&census)) {
            with_columns += by_kind[kind].count;
            for (size_t i = 0; i < census_count(&census); i++) {
                struct presence *column =
                    &columns[census_find(&conversion->shape->columns, census.columns[i].name)];
                column->first = column->count ? column->first : by_kind[kind].first;
                column->count += by_kind[kind].count;
            }
        }
        census_release(&census);
    }
    free(by_kind);
    interner_release(&kinds);
    return with_columns;
}

static void report_drift(struct conversion *conversion)
{
    const char *table = conversion->request.table->name;
    struct schema schema = conversion->shape->schema;
    struct presence *columns = memory_new(schema.count, sizeof *columns);
    size_t total = count_presence(conversion, columns);
    size_t notes = 0;
    for (size_t i = 0; i < schema.count; i++) {
        if (columns[i].count == total || ++notes > MAX_COLUMN_NOTES)
            continue;
        struct short_text name = quoted_text(bytes_of(schema.fields[i].name));
        if (columns[i].count == 0)
            message_print("%s: column %s is in no file, so it is all null", table, name.text);
        else
            message_print(
                "%s: column %s is in %zu of %zu files (first in %s), and null in the rest", table,
                name.text, columns[i].count, total, input_name(conversion, columns[i].first));
    }
    if (notes > MAX_COLUMN_NOTES)
        message_print("%s: %zu more columns are missing from some files", table,
                      notes - MAX_COLUMN_NOTES);
    free(columns);
}

static void report_doubts(const struct conversion *conversion)
{
    const struct shape *shape = conversion->shape;
    for (size_t i = 0; i < shape->schema.count; i++) {
        const struct reading *reading = &shape->readings[i];
        if (reading->doubt && !reading->declared)
            message_print("%s: column %s stays STRING, since %s\n  hint: %s",
                          conversion->request.table->name,
                          quoted_text(bytes_of(shape->schema.fields[i].name)).text,
                          doubt_cause(reading->doubt), doubt_remedy(reading->doubt));
    }
}

/* Names the columns that `input` turns into text, and marks them as text in `sampled`. */
static void report_text_in(struct conversion *conversion, size_t input, struct shape *sampled,
                           size_t *notes)
{
    struct census census = {0};
    struct error unused;
    bool is_read = census_merge(&census, conversion_evidence(conversion, input), &unused) == 0;
    for (size_t i = 0; is_read && i < census_count(&census); i++) {
        const struct census_column *column = &census.columns[i];
        uint32_t at = census_find(&sampled->columns, column->name);
        if (at == INTERNER_ABSENT || !evidence_is_text(column->seen))
            continue;
        struct reading *first = &sampled->readings[at];
        if (first->declared || type_is_text(first->type) || ++*notes > MAX_COLUMN_NOTES)
            continue;
        message_print("%s: column %s is STRING, since %s has a value that is not %s like the first "
                      "rows\n  hint: to find it, declare that type under schema; if it stands for "
                      "no value, list it under read_options.null_values",
                      conversion->request.table->name, quoted_text(bytes_of(column->name)).text,
                      input_name(conversion, input), type_name(first->type).text);
        *first = (struct reading){0};
    }
    census_release(&census);
}

/* One stray word, such as a row of totals, is easily missed among a million numbers. */
static void report_late_text(struct conversion *conversion)
{
    size_t count = conversion->request.inputs.count, notes = 0;
    struct bytes *samples = memory_new(count, sizeof *samples);
    for (size_t i = 0; i < count; i++)
        samples[i] = conversion->surveys[i].evidence;
    struct error unused;
    struct shape *sampled = conversion_shape_of(conversion, samples, count, &unused);
    struct interner kinds = {0};
    for (size_t i = 0; sampled && i < count; i++) {
        uint32_t known = kinds.count;
        if (conversion->inputs[i].part_count &&
            interner_add(&kinds, conversion_evidence(conversion, i)) == known)
            report_text_in(conversion, i, sampled, &notes);
    }
    interner_release(&kinds);
    shape_destroy(sampled);
    free(samples);
}

/* Only a note, since years and wavelengths do name columns. */
static void report_names_like_values(const struct conversion *conversion)
{
    const struct table_config *table = conversion->request.table;
    const struct shape *shape = conversion->shape;
    const char *example = NULL;
    for (size_t i = 0; i < shape->schema.count; i++) {
        const struct reading *reading = &shape->readings[i];
        const char *name = shape->schema.fields[i].name;
        int128 value;
        if (type_is_text(reading->type))
            continue;
        if (reading->declared ||
            value_parse(bytes_of(name), reading, &shape->notation, &value) != VALUE_READ)
            return;
        example = example ? example : name;
    }
    if (example)
        message_print("%s: column names such as %s look like values\n  hint: if the files have no "
                      "header line, set read_options.header: false, or each loses its first row",
                      table->name, quoted_text(bytes_of(example)).text);
}

/* Columns lined up with spaces, a wrong `delim` and lines quoted whole all read as one column. */
static void report_lone_column(const struct conversion *conversion)
{
    const struct conversion_request *request = &conversion->request;
    const char *name = NULL;
    size_t count = 0;
    for (size_t i = 0; i < census_count(&conversion->census); i++) {
        if (!conversion->census.columns[i].from_name && count++ == 0)
            name = conversion->census.columns[i].name;
    }
    if (count != 1 || !strpbrk(name, " ,;:|\t") || request->table->declared.count ||
        request->inputs.count == 0)
        return;
    enum input_format format = input_format_of(request->table, request->inputs.files[0].path);
    if (format == INPUT_CSV || format == INPUT_TSV)
        message_print("%s: each line was read as one column, named %s\n  hint: if the lines hold "
                      "several, set read_options.delim, fixed_width_spec or format",
                      request->table->name, quoted_text(bytes_of(name)).text);
}

static void report_encoded_keys(const struct conversion *conversion)
{
    const struct shape *shape = conversion->shape;
    struct buffer written = {0};
    for (size_t i = shape->stored_count; i < shape->schema.count; i++) {
        const char *name = shape->schema.fields[i].name;
        written.size = 0;
        hive_key_put(&written, name);
        if (written.size != strlen(name))
            message_print(
                "%s: DuckDB and Polars will show partition column %s as its folders spell "
                "it, %s\n  hint: give it a plainer name under rename",
                conversion->request.table->name, quoted_text(bytes_of(name)).text,
                quoted_text(buffer_bytes(&written)).text);
    }
    buffer_release(&written);
}

static void report_int96(const struct conversion *conversion)
{
    size_t i = 0;
    while (i < conversion->part_count && !conversion->parts[i].part->progress.has_int96)
        i++;
    if (i < conversion->part_count)
        message_print("%s: INT96 timestamps keep no digits below the microsecond. Spark writes "
                      "none; if another program did, have it write INT64 nanoseconds instead",
                      conversion->request.table->name);
}

void conversion_report(struct conversion *conversion)
{
    report_skipped(conversion);
    report_int96(conversion);
    report_empty_inputs(conversion);
    report_compressed_twins(conversion);
    report_drift(conversion);
    report_doubts(conversion);
    report_late_text(conversion);
    report_names_like_values(conversion);
    report_lone_column(conversion);
    report_encoded_keys(conversion);
}
