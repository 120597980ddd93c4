/* Reads text from memory as an ingest would, and writes down all that the reader says. */
#pragma once

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/read/reader.h"

struct transcript {
    /* The names, then a line for each row. A cell is [text], or - where it is not present. */
    struct buffer cells;
    struct buffer row_lines, bad_lines; /* "2 3 5 " */
    uint64_t lines, skipped[SKIP_REASON_COUNT];
    uint64_t error_line;
    struct error error;
    size_t wrong_guesses;
};

static inline void transcript_release(struct transcript *transcript)
{
    buffer_release(&transcript->cells);
    buffer_release(&transcript->row_lines);
    buffer_release(&transcript->bad_lines);
}

static inline int note_bad_row(void *arg, uint64_t line, const char *cause, struct bytes row,
                               struct error *err)
{
    (void)cause, (void)row, (void)err;
    struct transcript *out = arg;
    buffer_format(&out->bad_lines, "%" PRIu64 " ", out->lines + line);
    return 0;
}

static inline void note_cell(struct buffer *out, struct bytes text, bool present)
{
    buffer_append_byte(out, present ? '[' : '-');
    buffer_append(out, text.data, text.size);
    if (present)
        buffer_append_byte(out, ']');
}

static inline void note_block(struct reader *reader, struct row_block block, struct transcript *out)
{
    size_t columns;
    reader_names(reader, &columns);
    struct cell *cells = memory_new(columns * block.rows, sizeof *cells);
    uint8_t *present = memory_new(columns * block.rows, 1);
    for (size_t column = 0; column < columns; column++)
        reader_column(reader, column, cells + column * block.rows, present + column * block.rows);
    for (size_t row = 0; row < block.rows; row++) {
        for (size_t i = row; i < columns * block.rows; i += block.rows)
            note_cell(&out->cells, (struct bytes){block.text + cells[i].start, cells[i].size},
                      present[i]);
        buffer_append_byte(&out->cells, '\n');
        buffer_format(&out->row_lines, "%" PRIu64 " ", out->lines + block.lines[row]);
    }
    free(cells);
    free(present);
}

static inline int note_span(struct reader *reader, struct source *source, struct span span,
                            uint64_t last_stop, struct transcript *out)
{
    TRY(reader_start(reader, source, span, &out->error));
    const struct reader_progress *progress = reader_progress(reader);
    if (progress->start != last_stop) {
        out->wrong_guesses++;
        TRY(reader_start(reader, source, (struct span){last_stop, span.end, true}, &out->error));
    }
    size_t count;
    const char *const *names = reader_names(reader, &count);
    for (size_t i = 0; span.begin == 0 && i < count; i++)
        buffer_format(&out->cells, "%s%c", names[i], i + 1 < count ? '|' : '\n');
    struct row_block block;
    int found;
    while ((found = reader_next(reader, &block, &out->error)) > 0)
        note_block(reader, block, out);
    TRY(found);
    out->lines += progress->lines;
    for (size_t i = 0; i < SKIP_REASON_COUNT; i++)
        out->skipped[i] += progress->skipped[i];
    out->error.kind = ERROR_NONE;
    return 0;
}

/* A `split` of 0 reads the text as one span. */
static inline void transcribe(const struct table_config *table, struct bytes text, uint64_t split,
                              struct transcript *out)
{
    *out = (struct transcript){0};
    char path[64];
    struct file file = {memfd_create("text", 0), path};
    snprintf(path, sizeof path, "/proc/self/fd/%d", file.fd);
    struct stat info;
    if (file_write(&file, text, &out->error) < 0 || fstat(file.fd, &info) < 0)
        abort();
    struct input_file input = {
        .path = path, .size = text.size, .modified_ns = time_ns(info.st_mtim)};
    struct source *source = source_open(table, &input, &out->error);
    struct member member;
    if (!source || source_next(source, &member, &out->error) != 1)
        abort();

    struct reader *reader = reader_create(table, note_bad_row, out);
    uint64_t step = split && member.splittable ? split : UINT64_MAX, stop = 0;
    for (uint64_t begin = 0; begin == 0 || begin < text.size; begin += step) {
        if (note_span(reader, source, (struct span){begin, begin + step, false}, stop, out) < 0) {
            out->error_line = out->lines + reader_progress(reader)->error_line;
            break;
        }
        stop = reader_progress(reader)->stop;
    }
    reader_destroy(reader);
    source_destroy(source);
    close(file.fd);
}

static inline bool transcripts_agree(const struct transcript *a, const struct transcript *b)
{
    bool failed = a->error.kind != ERROR_NONE;
    return bytes_equal(buffer_bytes(&a->cells), buffer_bytes(&b->cells)) &&
           bytes_equal(buffer_bytes(&a->row_lines), buffer_bytes(&b->row_lines)) &&
           bytes_equal(buffer_bytes(&a->bad_lines), buffer_bytes(&b->bad_lines)) &&
           a->error.kind == b->error.kind && a->error_line == b->error_line &&
           (failed ||
            (a->lines == b->lines && memcmp(a->skipped, b->skipped, sizeof a->skipped) == 0));
}
