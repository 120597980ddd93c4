/* Results as text, as if the tasks had run one after another. */
#include <unistd.h>

#include "core/map/value.h"
#include "core/map/views.h"
#include "core/write/escape.h"
#include "core/write/outlet.h"

enum { COPY_BYTES = 1 << 20, LISTED_FAILURES = 20 };

struct plain {
    struct results *results;
    struct outlet outlet;
    struct buffer loaded, room;
    size_t failures;
};

static int blob_copy(struct plain *plain, struct blob blob, struct error *err)
{
    for (uint64_t at = 0; at < blob.size; at += COPY_BYTES) {
        TRY(blob_read(plain->results->work, blob, at, MIN(blob.size - at, COPY_BYTES),
                      &plain->outlet.pending, err));
        TRY(outlet_drain(&plain->outlet, err));
    }
    return 0;
}

static int scalar_print(struct plain *plain, struct value value, struct error *err)
{
    struct value_column column;
    int found = value_next_column(&value, &column, err);
    if (found <= 0 || !column.valid[0])
        return found;
    struct bytes text = value_cell_text(&column, 0, &plain->room);
    buffer_append(&plain->outlet.pending, text.data, text.size);
    buffer_append_byte(&plain->outlet.pending, '\n');
    return 0;
}

static int record_print(struct plain *plain, struct value value, size_t row, struct error *err)
{
    struct buffer *out = &plain->outlet.pending;
    struct value_column column;
    int found;
    buffer_append_byte(out, '{');
    for (size_t at = 0; (found = value_next_column(&value, &column, err)) > 0; at++) {
        buffer_append(out, ", ", at ? 2 : 0);
        escape_json(out, bytes_of(column.name));
        buffer_append(out, ": ", 2);
        value_cell_json(&column, row, &plain->room, out);
    }
    buffer_append(out, "}\n", 2);
    return found;
}

static int value_print(void *arg, const struct call_receipt *receipt, struct error *err)
{
    struct plain *plain = arg;
    if (!plain->results->spec.function.path)
        return blob_copy(plain, receipt->last.out, err);
    if (receipt->has_failed)
        return 0;
    struct value value;
    TRY(results_load(plain->results, receipt->value, &plain->loaded, err));
    TRY(value_open(&value, buffer_bytes(&plain->loaded), err));
    for (size_t row = 0; row < value.rows; row++) {
        TRY(value.shape == SHAPE_SCALAR ? scalar_print(plain, value, err)
                                        : record_print(plain, value, row, err));
        TRY(outlet_drain(&plain->outlet, err));
    }
    return 0;
}

static int messages_print(void *arg, const struct call_receipt *receipt, struct error *err)
{
    struct plain *plain = arg;
    if (plain->results->spec.function.path)
        TRY(blob_copy(plain, receipt->last.out, err));
    TRY(blob_copy(plain, receipt->last.err, err));
    /* The run's own error tells of a lone failure. */
    if (receipt->has_failed && plain->results->failed > 1 && plain->failures++ < LISTED_FAILURES) {
        buffer_format(&plain->outlet.pending, "fairway: ");
        call_receipt_describe(receipt, &plain->outlet.pending);
        buffer_append_byte(&plain->outlet.pending, '\n');
    }
    return 0;
}

static void plain_release(struct plain *plain)
{
    outlet_close(&plain->outlet);
    buffer_release(&plain->loaded);
    buffer_release(&plain->room);
}

int plain_print_values(struct results *results, const char *path, struct error *err)
{
    struct plain plain = {.results = results};
    bool failed = outlet_open(&plain.outlet, path, err) < 0 ||
                  results_visit(results, false, value_print, &plain, err) < 0 ||
                  outlet_finish(&plain.outlet, err) < 0;
    plain_release(&plain);
    return failed ? -1 : 0;
}

int plain_print_messages(struct results *results, struct error *err)
{
    struct plain plain = {.results = results};
    bool failed = outlet_open_stream(&plain.outlet, STDERR_FILENO, "standard error", err) < 0 ||
                  results_visit(results, false, messages_print, &plain, err) < 0 ||
                  outlet_finish(&plain.outlet, err) < 0;
    plain_release(&plain);
    return failed ? -1 : 0;
}
