#include "core/write/printer.h"

#include <ctype.h>
#include <fnmatch.h>
#include <strings.h>
#include <unistd.h>

#include "core/write/escape.h"
#include "core/write/outlet.h"
#include "core/write/parquet.h"

/* A table's widths come from this many rows, and no value widens its column past the limit. */
enum { MEASURED_ROWS = 1000, WIDTH_LIMIT = 60 };

struct printer {
    enum print_format format;
    struct schema schema;
    const bool *holds_json;
    struct outlet outlet;
    uint64_t rows;
    struct buffer cell, shown;
    size_t *widths;
    struct parquet_encoder *encoder;
    struct parquet_footer *footer;
};

#define OTHER_FORMATS "@(gz|zst|bz2|xz|zip|xls|xlsx|h5|hdf5|arrow|feather|pq|pkl|duckdb|html)"

static const char *const format_names[] = {
    [PRINT_TABLE] = "table",       [PRINT_CSV] = "csv", [PRINT_RAW_CSV] = "raw-csv",
    [PRINT_JSON] = "json",         [PRINT_XML] = "xml", [PRINT_PARQUET] = "parquet",
    [PRINT_MARKDOWN] = "markdown", [PRINT_TSV] = "tsv", [PRINT_JSONL] = "jsonl"};

int print_target_choose(struct print_target *target, const char *format, const char *path,
                        struct error *err)
{
    const char *dot = path ? strrchr(path_name(path), '.') : NULL;
    const char *name = format ? format : dot ? dot + 1 : "";
    name = strcasecmp(name, "md") == 0 ? "markdown" : name;
    name = strcasecmp(name, "ndjson") == 0 ? "jsonl" : name;
    size_t found = 0;
    while (found < COUNT_OF(format_names) && strcasecmp(name, format_names[found]) != 0)
        found++;
    if (found == COUNT_OF(format_names) &&
        (format || fnmatch(OTHER_FORMATS, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)) {
        error_set(err, ERROR_USAGE, "there is no format %s", quoted_text(bytes_of(name)).text);
        return error_hint(err,
                          "choose table, csv, raw-csv, tsv, json, jsonl, xml, markdown or parquet");
    }
    *target = (struct print_target){found < COUNT_OF(format_names) ? found : PRINT_TABLE, path};
    if (target->format == PRINT_PARQUET && !path && isatty(STDOUT_FILENO)) {
        error_set(err, ERROR_USAGE, "Parquet cannot be shown on a terminal");
        return error_hint(err, "name a file with --output");
    }
    return 0;
}

static void put(struct printer *printer, const char *text)
{
    buffer_append(&printer->outlet.pending, text, strlen(text));
}

/* Valid until the next call. */
static struct bytes cell_text(struct printer *printer, const struct column *column, size_t row)
{
    if (column->type.id == TYPE_STRING)
        return column_text(column, row);
    printer->cell.size = 0;
    if (column->type.id == TYPE_BINARY)
        escape_binary(&printer->cell, column_text(column, row));
    else
        column_format(column, row, &printer->cell);
    return buffer_bytes(&printer->cell);
}

/* Leaves the text in `shown`, and returns how many characters that has. */
static size_t table_show(struct printer *printer, struct bytes text)
{
    printer->shown.size = 0;
    escape_terminal(&printer->shown, text);
    size_t width = 0;
    for (size_t i = 0; i < printer->shown.size; i++)
        width += (printer->shown.data[i] & 0xc0) != 0x80;
    return width;
}

static struct bytes table_text(struct printer *printer, const struct column *column, size_t row)
{
    return column->valid[row] ? cell_text(printer, column, row) : bytes_of("NULL");
}

static void table_fill(struct printer *printer, char byte, size_t count)
{
    memset(buffer_reserve(&printer->outlet.pending, count), byte, count);
    printer->outlet.pending.size += count;
}

static void table_cell(struct printer *printer, size_t at, struct bytes text)
{
    struct type type = printer->schema.fields[at].type;
    bool is_number =
        (type.id >= TYPE_INTEGER && type.id <= TYPE_DECIMAL) || type.id == TYPE_UBIGINT;
    size_t width = table_show(printer, text);
    size_t room = printer->widths[at] - MIN(width, printer->widths[at]);
    table_fill(printer, ' ', (at ? 2 : 0) + (is_number ? room : 0));
    buffer_append(&printer->outlet.pending, printer->shown.data, printer->shown.size);
    if (!is_number && at + 1 < printer->schema.count)
        table_fill(printer, ' ', room);
}

/* `batch` is NULL if there are no rows. */
static void table_begin(struct printer *printer, const struct batch *batch)
{
    struct schema schema = printer->schema;
    printer->widths = memory_new(schema.count, sizeof *printer->widths);
    for (size_t at = 0; at < schema.count; at++) {
        struct bytes name = bytes_of(schema.fields[at].name);
        size_t widest = table_show(printer, name);
        for (size_t row = 0; batch && row < MIN(batch->rows, MEASURED_ROWS); row++) {
            size_t width = table_show(printer, table_text(printer, &batch->columns[at], row));
            widest = MAX(widest, MIN(width, WIDTH_LIMIT));
        }
        printer->widths[at] = widest;
        table_cell(printer, at, name);
    }
    put(printer, "\n");
    for (size_t at = 0; at < schema.count; at++) {
        put(printer, at ? "  " : "");
        table_fill(printer, '-', printer->widths[at]);
    }
    put(printer, "\n");
}

static void table_row(struct printer *printer, const struct batch *batch, size_t row)
{
    for (size_t at = 0; at < printer->schema.count; at++)
        table_cell(printer, at, table_text(printer, &batch->columns[at], row));
    put(printer, "\n");
}

/* The aligned form of what EXPLAIN gives: its drawings, line by line. */
static void plan_row(struct printer *printer, const struct batch *batch, size_t row)
{
    struct bytes rest = table_text(printer, &batch->columns[1], row);
    while (rest.size) {
        const char *end = memchr(rest.data, '\n', rest.size);
        size_t size = end ? (size_t)(end - rest.data) : rest.size;
        escape_terminal(&printer->outlet.pending, (struct bytes){rest.data, size});
        put(printer, "\n");
        size += end != NULL;
        rest = (struct bytes){rest.data + size, rest.size - size};
    }
}

static bool is_plan(struct schema schema)
{
    return schema.count == 2 && strcmp(schema.fields[0].name, "explain_key") == 0 &&
           strcmp(schema.fields[1].name, "explain_value") == 0;
}

static const char *csv_separator(const struct printer *printer)
{
    return printer->format == PRINT_TSV ? "\t" : ",";
}

static void csv_begin(struct printer *printer, const struct batch *batch)
{
    (void)batch;
    for (size_t at = 0; at < printer->schema.count; at++) {
        put(printer, at ? csv_separator(printer) : "");
        escape_csv(&printer->outlet.pending, bytes_of(printer->schema.fields[at].name),
                   printer->format != PRINT_RAW_CSV);
    }
    put(printer, "\n");
}

static void csv_row(struct printer *printer, const struct batch *batch, size_t row)
{
    for (size_t at = 0; at < printer->schema.count; at++) {
        const struct column *column = &batch->columns[at];
        put(printer, at ? csv_separator(printer) : "");
        if (column->valid[row])
            escape_csv(&printer->outlet.pending, cell_text(printer, column, row),
                       printer->format != PRINT_RAW_CSV && column->type.id == TYPE_STRING);
    }
    put(printer, "\n");
}

/* A token is a string, a word with any minus sign, or else one byte. */
static size_t json_token_end(struct bytes text, size_t at)
{
    char first = text.data[at++];
    if (first == '"') {
        while (at < text.size && text.data[at] != '"')
            at += text.data[at] == '\\' ? 2 : 1;
        return MIN(at + 1, text.size);
    }
    if (first == '-' || isalpha((unsigned char)first))
        while (at < text.size && isalpha((unsigned char)text.data[at]))
            at++;
    return at;
}

/* A line break in JSON is only spacing, and would split a row. DuckDB leaves NaN and the infinities
 * bare, which JSON does not allow. */
static void json_embed(struct buffer *out, struct bytes text)
{
    for (size_t at = 0, end; at < text.size; at = end) {
        end = json_token_end(text, at);
        struct bytes token = {text.data + at, end - at};
        char first = token.data[token.size > 1 && token.data[0] == '-'];
        if (first == 'N' || first == 'I')
            escape_json(out, token);
        else if (first == '\n' || first == '\r')
            buffer_append_byte(out, ' ');
        else
            buffer_append(out, token.data, token.size);
    }
}

static void json_object(struct printer *printer, const struct batch *batch, size_t row)
{
    struct buffer *out = &printer->outlet.pending;
    put(printer, "{");
    for (size_t at = 0; at < printer->schema.count; at++) {
        const struct column *column = &batch->columns[at];
        put(printer, at ? ", " : "");
        escape_json(out, bytes_of(printer->schema.fields[at].name));
        put(printer, ": ");
        struct bytes text = column->valid[row] ? cell_text(printer, column, row) : bytes_of("null");
        if (!column->valid[row] || (printer->holds_json && printer->holds_json[at]))
            json_embed(out, text);
        else
            escape_json_value(out, column->type, text);
    }
    put(printer, "}");
}

static void json_row(struct printer *printer, const struct batch *batch, size_t row)
{
    put(printer, printer->rows ? ",\n" : "\n");
    json_object(printer, batch, row);
}

static void jsonl_row(struct printer *printer, const struct batch *batch, size_t row)
{
    json_object(printer, batch, row);
    put(printer, "\n");
}

static void xml_row(struct printer *printer, const struct batch *batch, size_t row)
{
    put(printer, "<row>");
    for (size_t at = 0; at < printer->schema.count; at++) {
        const struct column *column = &batch->columns[at];
        put(printer, "<field name=\"");
        escape_xml(&printer->outlet.pending, bytes_of(printer->schema.fields[at].name));
        put(printer, column->valid[row] ? "\">" : "\" null=\"true\">");
        if (column->valid[row])
            escape_xml(&printer->outlet.pending, cell_text(printer, column, row));
        put(printer, "</field>");
    }
    put(printer, "</row>\n");
}

static void markdown_cell(struct printer *printer, struct bytes text)
{
    table_show(printer, text);
    put(printer, " ");
    for (size_t i = 0; i < printer->shown.size; i++) {
        put(printer, strchr("\\|`*_[]<>&~$", printer->shown.data[i]) ? "\\" : "");
        buffer_append_byte(&printer->outlet.pending, printer->shown.data[i]);
    }
    put(printer, " |");
}

static void markdown_begin(struct printer *printer, const struct batch *batch)
{
    (void)batch;
    for (size_t at = 0; at < printer->schema.count; at++)
        markdown_cell(printer, bytes_of(printer->schema.fields[at].name));
    put(printer, "\n|");
    for (size_t at = 0; at < printer->schema.count; at++)
        put(printer, " --- |");
    put(printer, "\n");
}

static void markdown_row(struct printer *printer, const struct batch *batch, size_t row)
{
    put(printer, "|");
    for (size_t at = 0; at < printer->schema.count; at++) {
        const struct column *column = &batch->columns[at];
        markdown_cell(printer, column->valid[row] ? cell_text(printer, column, row) : bytes_of(""));
    }
    put(printer, "\n");
}

static const struct {
    const char *opening, *closing;
    void (*begin)(struct printer *printer, const struct batch *batch);
    void (*row)(struct printer *printer, const struct batch *batch, size_t row);
} formats[] = {
    [PRINT_TABLE] = {"", "", table_begin, table_row},
    [PRINT_CSV] = {"", "", csv_begin, csv_row},
    [PRINT_RAW_CSV] = {"", "", csv_begin, csv_row},
    [PRINT_JSON] = {"[", "\n]\n", NULL, json_row},
    [PRINT_XML] = {"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<rows>\n", "</rows>\n", NULL,
                   xml_row},
    [PRINT_PARQUET] = {PARQUET_MAGIC, "", NULL, NULL},
    [PRINT_MARKDOWN] = {"|", "", markdown_begin, markdown_row},
    [PRINT_TSV] = {"", "", csv_begin, csv_row},
    [PRINT_JSONL] = {"", "", NULL, jsonl_row},
    [PRINT_PLAN] = {"", "", NULL, plan_row},
};

struct printer *printer_create(struct print_target target, struct schema schema,
                               const bool *holds_json, struct error *err)
{
    if (target.format == PRINT_TABLE && is_plan(schema))
        target.format = PRINT_PLAN;
    struct printer *printer = memory_new(1, sizeof *printer);
    *printer = (struct printer){target.format, schema, .holds_json = holds_json};
    if (outlet_open(&printer->outlet, target.path, err) < 0) {
        printer_destroy(printer);
        return NULL;
    }
    if (target.format == PRINT_PARQUET) {
        printer->encoder = parquet_encoder_create(schema, CODEC_SNAPPY);
        printer->footer = parquet_footer_create(schema);
    }
    put(printer, formats[target.format].opening);
    return printer;
}

static int group_add(struct printer *printer, const struct batch *batch, struct error *err)
{
    struct parquet_group group;
    TRY(parquet_encode(printer->encoder, batch, (struct selection){.count = batch->rows}, &group,
                       err));
    TRY(parquet_footer_add(printer->footer, group.metadata, err));
    TRY(outlet_flush(&printer->outlet, err));
    return file_write(&printer->outlet.file, group.data, err);
}

int printer_add(struct printer *printer, const struct batch *batch, struct error *err)
{
    if (!batch->rows)
        return 0;
    if (printer->encoder)
        return group_add(printer, batch, err);
    if (!printer->rows && formats[printer->format].begin)
        formats[printer->format].begin(printer, batch);
    for (size_t row = 0; row < batch->rows; row++, printer->rows++) {
        formats[printer->format].row(printer, batch, row);
        TRY(outlet_drain(&printer->outlet, err));
    }
    return 0;
}

int printer_finish(struct printer *printer, struct error *err)
{
    if (!printer->rows && formats[printer->format].begin)
        formats[printer->format].begin(printer, NULL);
    if (printer->footer)
        parquet_footer_finish(printer->footer, &printer->outlet.pending);
    put(printer, formats[printer->format].closing);
    return outlet_finish(&printer->outlet, err);
}

void printer_destroy(struct printer *printer)
{
    if (!printer)
        return;
    outlet_close(&printer->outlet);
    parquet_encoder_destroy(printer->encoder);
    parquet_footer_destroy(printer->footer);
    buffer_release(&printer->cell);
    buffer_release(&printer->shown);
    free(printer->widths);
    free(printer);
}
