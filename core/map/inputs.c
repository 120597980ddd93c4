#include "core/map/inputs.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "core/map/intake.h"
#include "core/map/work.h"

enum { FRAME_BYTES = 256 << 10 };

static const struct frame_format inputs_format = {"FWINPUT", 1};

static const struct input_format_row {
    const char *name, *pattern;
    int (*read)(struct intake *intake, struct error *err);
} formats[] = {
    {"csv", "*.@(csv|tsv|tab)?(.gz|.zst|.bz2|.xz)", intake_read_rows},
    {"jsonl", "*.@(jsonl|ndjson)", intake_read_json_lines},
    {"json", "*.json", intake_read_json},
    {"pickles", "", intake_read_pickles},
    {"lines", "*", intake_read_lines},
};

static const struct input_format_row *format_find(const struct input_source *source,
                                                  struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (source->format
                ? strcmp(source->format, formats[i].name) == 0
                : fnmatch(formats[i].pattern, source->path, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return &formats[i];
    error_set(err, ERROR_USAGE, "there is no input format %s",
              quoted_text(bytes_of(source->format)).text);
    error_hint(err, "choose lines, csv, json or jsonl");
    return NULL;
}

static int frame_flush(struct intake *intake, struct error *err)
{
    struct digest chain[] = {intake->digest, digest_bytes(buffer_bytes(&intake->frame))};
    intake->digest = digest_bytes((struct bytes){(const char *)chain, sizeof chain});
    TRY(frame_log_append(&intake->log, buffer_bytes(&intake->frame), err));
    intake->frame.size = 0;
    return 0;
}

int intake_add(struct intake *intake, char letter, const struct input *input, struct error *err)
{
    struct buffer *record = &intake->record;
    record->size = 0;
    wire_put_bytes(record, letter == 'p' ? bytes_of("") : input->text);
    if (intake->source->command.count) {
        TRY(template_fill(intake->source->command, input, record, err));
    } else {
        buffer_append_byte(record, letter);
        buffer_append(record, input->text.data, input->text.size);
    }
    wire_put_bytes(&intake->frame, buffer_bytes(record));
    return intake->frame.size < FRAME_BYTES ? 0 : frame_flush(intake, err);
}

static int intake_run(struct intake *intake, const char *path, struct error *err)
{
    const struct input_format_row *format = format_find(intake->source, err);
    if (!format)
        return -1;
    TRY(frame_log_open(&intake->log, path, O_RDWR | O_CREAT, inputs_format, NULL, err));
    if (format->read(intake, err) < 0) {
        const char *name = strcmp(intake->source->path, "-") ? intake->source->path : "stdin";
        if (err->kind == ERROR_DATA)
            err->kind = ERROR_USAGE;
        if (err->kind != ERROR_USAGE)
            return -1;
        return intake->line ? error_prefix(err, "%s:%" PRIu64, name, intake->line)
                            : error_prefix(err, "--inputs");
    }
    TRY(frame_flush(intake, err));
    /* An empty frame marks the end, so that a file that was cut short cannot pass for whole. */
    TRY(frame_flush(intake, err));
    return file_finish(&intake->log.file, err);
}

int inputs_store(const struct input_source *source, const char *work, struct digest *digest,
                 struct error *err)
{
    struct intake intake = {.source = source, .work = work};
    char *path = string_format("%s/" WORK_INPUTS, work);
    int result = intake_run(&intake, path, err);
    *digest = intake.digest;
    frame_log_close(&intake.log);
    buffer_release(&intake.frame);
    buffer_release(&intake.record);
    free(path);
    return result;
}

struct stored_input stored_input_get(struct bytes record)
{
    struct wire in = wire_open(record);
    struct bytes label = wire_get_bytes(&in);
    return (struct stored_input){label, in.rest};
}

struct input_scan {
    struct stored_inputs *inputs;
    bool is_whole;
};

static int frame_index(void *arg, struct bytes frame, uint64_t offset, struct error *err)
{
    struct input_scan *scan = arg;
    struct stored_inputs *inputs = scan->inputs;
    struct wire in = wire_open(frame);
    scan->is_whole = !frame.size;
    for (; in.rest.size && !in.broken; wire_get_bytes(&in)) {
        inputs->offsets = memory_grow(inputs->offsets, &inputs->capacity, inputs->count + 1,
                                      sizeof *inputs->offsets);
        inputs->offsets[inputs->count++] = offset + FRAME_HEADER_BYTES + frame.size - in.rest.size;
    }
    return wire_check(&in, inputs->reader.file.path, err);
}

int stored_inputs_open(struct stored_inputs *inputs, const char *work, struct error *err)
{
    *inputs = (struct stored_inputs){0};
    struct input_scan scan = {.inputs = inputs};
    struct frame_log log = {0};
    char *path = string_format("%s/" WORK_INPUTS, work);
    int result = file_open(&inputs->reader.file, path, O_RDONLY, err);
    if (result == 0)
        result = frame_log_open(&log, path, O_RDONLY, inputs_format,
                                &(struct frame_visitor){&scan, frame_index}, err);
    if (result == 0 && !scan.is_whole) {
        error_set(err, ERROR_DAMAGED, "%s is damaged", path);
        result = error_hint(err, "remove its folder, and give the command again");
    }
    frame_log_close(&log);
    free(path);
    return result;
}

void stored_inputs_close(struct stored_inputs *inputs)
{
    record_reader_release(&inputs->reader);
    free(inputs->offsets);
}
