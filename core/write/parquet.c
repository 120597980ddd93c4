#include "core/write/parquet.h"

#include "core/write/parquet/chunk.h"
#include "core/write/parquet/group_entry.h"
#include "core/write/parquet/types.h"

enum {
    MAGIC_BYTES = sizeof PARQUET_MAGIC - 1,
    FORMAT_VERSION = 2,
    COUNTS_BYTES = 8, /* what a file's counts of rows and groups may add to the empty footer */
};

struct parquet_encoder {
    struct schema schema;
    enum codec codec;
    struct chunk_writer chunks;
    struct group_entry entry;
    struct buffer metadata;
};

struct parquet_encoder *parquet_encoder_create(struct schema schema, enum codec codec)
{
    struct parquet_encoder *encoder = memory_new(1, sizeof *encoder);
    encoder->schema = schema;
    encoder->codec = codec;
    encoder->chunks.pages.compressor = compressor_create(codec, WRAPPER_GZIP);
    return encoder;
}

void parquet_encoder_destroy(struct parquet_encoder *encoder)
{
    if (!encoder)
        return;
    chunk_writer_release(&encoder->chunks);
    group_entry_release(&encoder->entry);
    buffer_release(&encoder->metadata);
    free(encoder);
}

int parquet_encode(struct parquet_encoder *encoder, const struct batch *batch,
                   struct selection rows, struct parquet_group *group, struct error *err)
{
    struct page_writer *pages = &encoder->chunks.pages;
    pages->out.size = encoder->metadata.size = 0;
    group_entry_begin(&encoder->entry, encoder->schema.count);
    for (size_t i = 0; i < encoder->schema.count; i++) {
        const struct field *field = &encoder->schema.fields[i];
        if (chunk_write(&encoder->chunks, &batch->columns[i], rows, err) < 0)
            return error_prefix(err, "column %s", quoted_text(bytes_of(field->name)).text);
        group_entry_add(&encoder->entry, field, encoder->codec, &pages->chunk);
    }
    group_entry_finish(&encoder->entry, rows.count, pages->out.size, &encoder->metadata);
    *group = (struct parquet_group){buffer_bytes(&pages->out), buffer_bytes(&encoder->metadata),
                                    encoder->entry.thrift.size};
    return 0;
}

struct parquet_footer {
    struct schema schema;
    struct buffer groups;
    size_t group_count;
    uint64_t rows, offset;
};

struct parquet_footer *parquet_footer_create(struct schema schema)
{
    struct parquet_footer *footer = memory_new(1, sizeof *footer);
    *footer = (struct parquet_footer){.schema = schema, .offset = MAGIC_BYTES};
    return footer;
}

void parquet_footer_destroy(struct parquet_footer *footer)
{
    if (!footer)
        return;
    buffer_release(&footer->groups);
    free(footer);
}

int parquet_footer_add(struct parquet_footer *footer, struct bytes metadata, struct error *err)
{
    footer->group_count++;
    return group_entry_place(metadata, &footer->offset, &footer->rows, &footer->groups, err);
}

/* Without these, readers do not trust the bounds of strings and unsigned numbers. */
static void put_column_orders(struct thrift *file, size_t column_count)
{
    thrift_list(file, 7, THRIFT_STRUCT, column_count);
    for (size_t i = 0; i < column_count; i++) {
        struct thrift order = thrift_begin(file->out);
        thrift_empty_struct(&order, 1); /* the type's own order */
        thrift_end(&order);
    }
}

void parquet_footer_finish(struct parquet_footer *footer, struct buffer *out)
{
    size_t start = out->size;
    struct thrift file = thrift_begin(out);
    thrift_i32(&file, 1, FORMAT_VERSION);
    schema_put_elements(footer->schema, &file, 2);
    thrift_i64(&file, 3, footer->rows);
    thrift_list(&file, 4, THRIFT_STRUCT, footer->group_count);
    buffer_append(out, footer->groups.data, footer->groups.size);
    /* Spark ignores the bounds of strings unless this has the form "NAME version X". */
    thrift_binary(&file, 6, bytes_of("fairway version " FAIRWAY_VERSION));
    put_column_orders(&file, footer->schema.count);
    thrift_end(&file);
    uint32_t size = (uint32_t)(out->size - start);
    buffer_append(out, &size, sizeof size);
    buffer_append(out, PARQUET_MAGIC, MAGIC_BYTES);
}

size_t parquet_file_overhead(struct schema schema)
{
    struct buffer empty = {0};
    parquet_footer_finish(&(struct parquet_footer){.schema = schema}, &empty);
    size_t size = MAGIC_BYTES + empty.size + COUNTS_BYTES;
    buffer_release(&empty);
    return size;
}
