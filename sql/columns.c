#include "sql/columns.h"

#include "core/sql/protocol.h"
#include "core/table/texts.h"

enum { MAX_TEXT_BYTES = 16 << 20, INLINED_BYTES = 12, ALIGNMENT = 16 };

static const struct column_form forms_by_id[] = {
    [DUCKDB_TYPE_BOOLEAN] = {{TYPE_BOOLEAN}, .width = 1},
    [DUCKDB_TYPE_TINYINT] = {{TYPE_INTEGER}, .width = 1, .is_signed = true},
    [DUCKDB_TYPE_SMALLINT] = {{TYPE_INTEGER}, .width = 2, .is_signed = true},
    [DUCKDB_TYPE_INTEGER] = {{TYPE_INTEGER}, .width = 4},
    [DUCKDB_TYPE_BIGINT] = {{TYPE_BIGINT}, .width = 8},
    [DUCKDB_TYPE_UTINYINT] = {{TYPE_INTEGER}, .width = 1},
    [DUCKDB_TYPE_USMALLINT] = {{TYPE_INTEGER}, .width = 2},
    [DUCKDB_TYPE_UINTEGER] = {{TYPE_BIGINT}, .width = 4},
    [DUCKDB_TYPE_UBIGINT] = {{TYPE_UBIGINT}, .width = 8},
    [DUCKDB_TYPE_FLOAT] = {{TYPE_FLOAT}, .width = 4},
    [DUCKDB_TYPE_DOUBLE] = {{TYPE_DOUBLE}, .width = 8},
    [DUCKDB_TYPE_DATE] = {{TYPE_DATE}, .width = 4},
    [DUCKDB_TYPE_TIME] = {{TYPE_TIME}, .width = 8},
    [DUCKDB_TYPE_TIMESTAMP] = {{TYPE_TIMESTAMP}, .width = 8},
    [DUCKDB_TYPE_TIMESTAMP_TZ] = {{TYPE_TIMESTAMP, .utc = true}, .width = 8},
    [DUCKDB_TYPE_TIMESTAMP_NS] = {{TYPE_TIMESTAMP, .nanoseconds = true}, .width = 8},
    [DUCKDB_TYPE_VARCHAR] = {{TYPE_STRING}, .width = sizeof(duckdb_string_t)},
    [DUCKDB_TYPE_BLOB] = {{TYPE_BINARY}, .width = sizeof(duckdb_string_t)},
    [DUCKDB_TYPE_TIMESTAMP_S] = {.cast = "TIMESTAMP"},
    [DUCKDB_TYPE_TIMESTAMP_MS] = {.cast = "TIMESTAMP"},
    [DUCKDB_TYPE_HUGEINT] = {.cast = "DECIMAL(38,0)"},
    [DUCKDB_TYPE_LIST] = {.cast = "JSON"},
    [DUCKDB_TYPE_ARRAY] = {.cast = "JSON"},
    [DUCKDB_TYPE_STRUCT] = {.cast = "JSON"},
    [DUCKDB_TYPE_MAP] = {.cast = "JSON"},
    [DUCKDB_TYPE_UNION] = {.cast = "JSON"},
};

static struct column_form decimal_form(duckdb_logical_type logical)
{
    duckdb_type held = duckdb_decimal_internal_type(logical);
    return (struct column_form){
        {TYPE_DECIMAL, duckdb_decimal_width(logical), .scale = duckdb_decimal_scale(logical)},
        .width = held == DUCKDB_TYPE_HUGEINT ? sizeof(int128) : forms_by_id[held].width,
        .is_signed = true};
}

struct column_form column_form_take(duckdb_logical_type logical)
{
    size_t id = duckdb_get_type_id(logical);
    struct column_form form = {.cast = "VARCHAR"};
    if (id == DUCKDB_TYPE_DECIMAL)
        form = decimal_form(logical);
    else if (id < COUNT_OF(forms_by_id) && (forms_by_id[id].width || forms_by_id[id].cast))
        form = forms_by_id[id];
    char *alias = duckdb_logical_type_get_alias(logical);
    form.holds_json = alias && strcmp(alias, "JSON") == 0;
    duckdb_free(alias);
    duckdb_destroy_logical_type(&logical);
    return form;
}

/* Some rows of one vector. */
struct slice {
    const char *values;
    const uint64_t *validity; /* NULL: no nulls */
    size_t first, count;
};

static struct slice slice_of(duckdb_data_chunk chunk, size_t column, size_t first, size_t count)
{
    duckdb_vector vector = duckdb_data_chunk_get_vector(chunk, column);
    return (struct slice){duckdb_vector_get_data(vector), duckdb_vector_get_validity(vector), first,
                          count};
}

static inline bool is_valid(struct slice slice, size_t row)
{
    row += slice.first;
    return !slice.validity || (slice.validity[row / 64] >> row % 64 & 1);
}

static size_t text_bytes(struct slice slice)
{
    const duckdb_string_t *strings = (const duckdb_string_t *)slice.values + slice.first;
    size_t bytes = 0;
    for (size_t row = 0; row < slice.count; row++)
        bytes += is_valid(slice, row) ? strings[row].value.inlined.length : 0;
    return bytes;
}

/* Returns the offset of `size` new bytes, with a gap of zeros before them. */
static size_t claim(struct buffer *body, size_t size)
{
    size_t gap = -body->size % ALIGNMENT;
    memset(buffer_reserve(body, gap + size + TEXT_PADDING), 0, gap);
    body->size += gap + size;
    return body->size - size;
}

static size_t put_valid(struct buffer *body, struct slice slice)
{
    size_t at = claim(body, slice.count);
    char *valid = memset(body->data + at, 1, slice.count);
    for (size_t row = 0; slice.validity && row < slice.count; row++)
        valid[row] = is_valid(slice, row);
    return at;
}

static size_t put_texts(struct buffer *body, struct slice slice, size_t bytes)
{
    const duckdb_string_t *strings = (const duckdb_string_t *)slice.values + slice.first;
    size_t at = claim(body, slice.count * sizeof(struct cell));
    size_t end = claim(body, bytes);
    char *text = body->data;
    struct cell *cells = (void *)(text + at);
    for (size_t row = 0; row < slice.count; row++) {
        uint32_t size = is_valid(slice, row) ? strings[row].value.inlined.length : 0;
        if (size <= INLINED_BYTES)
            memcpy(text + end, strings[row].value.inlined.inlined, INLINED_BYTES);
        else
            memcpy(text + end, strings[row].value.pointer.ptr, size);
        cells[row] = (struct cell){(uint32_t)end, size};
        end += size;
    }
    return at;
}

static int64_t narrow_value(const char *values, const struct column_form *form, size_t row)
{
    int64_t value = form->width == 1   ? ((const uint8_t *)values)[row]
                    : form->width == 2 ? ((const uint16_t *)values)[row]
                                       : (int64_t)((const uint32_t *)values)[row];
    int64_t sign = (int64_t)form->is_signed << (form->width * 8 - 1);
    return (value ^ sign) - sign;
}

static size_t put_values(struct buffer *body, struct slice slice, const struct column_form *form)
{
    size_t width = type_width(form->type);
    size_t at = claim(body, slice.count * width);
    char *to = body->data + at;
    const char *from = slice.values + slice.first * form->width;
    if (width == form->width)
        memcpy(to, from, slice.count * width);
    for (size_t row = 0; width != form->width && row < slice.count; row++) {
        if (width == sizeof(int32_t))
            ((int32_t *)to)[row] = (int32_t)narrow_value(from, form, row);
        else
            ((int64_t *)to)[row] = narrow_value(from, form, row);
    }
    for (size_t row = 0; slice.validity && row < slice.count; row++)
        if (!is_valid(slice, row))
            memset(to + row * width, 0, width);
    return at;
}

/* Returns false if the rows hold too much text for one message. */
static bool put_rows(struct buffer *body, duckdb_data_chunk chunk, const struct column_form *forms,
                     size_t first, uint64_t count)
{
    size_t columns = duckdb_data_chunk_get_column_count(chunk);
    size_t total = 0;
    body->size = 0;
    claim(body, sizeof count + columns * sizeof(struct sql_column_place) + TEXT_PADDING);
    memcpy(body->data, &count, sizeof count);
    for (size_t i = 0; i < columns; i++) {
        struct slice slice = slice_of(chunk, i, first, count);
        bool is_text = type_is_text(forms[i].type);
        size_t bytes = is_text ? text_bytes(slice) : 0;
        if ((total += bytes) > MAX_TEXT_BYTES && count > 1)
            return false;
        struct sql_column_place place = {.valid = put_valid(body, slice)};
        place.values = is_text ? put_texts(body, slice, bytes) : put_values(body, slice, &forms[i]);
        memcpy(body->data + sizeof count + i * sizeof place, &place, sizeof place);
    }
    return true;
}

bool chunk_send(int channel, duckdb_data_chunk chunk, const struct column_form *forms,
                struct buffer *body)
{
    size_t rows = duckdb_data_chunk_get_size(chunk);
    for (size_t first = 0, count = rows; first < rows; first += count) {
        count = MIN(count, rows - first);
        while (!put_rows(body, chunk, forms, first, count))
            count /= 2;
        if (!sql_message_send(channel, SQL_ROWS, buffer_bytes(body), -1))
            return false;
    }
    return true;
}
