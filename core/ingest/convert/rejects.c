#include "core/ingest/convert/rejects.h"

#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>

#include "core/base/hash.h"
#include "core/base/wire.h"

enum { FRAME_BYTES = 1 << 20, MAX_FRAME_BYTES = 1 << 28 };

/* The file is a series of frames, and ends with an empty one. */
struct frame_head {
    uint64_t size, checksum;
};

static int open_log(struct file *file, const char *staging_dir, uint64_t number, int flags,
                    struct error *err)
{
    char *path = string_format("%s/rejects-%016" PRIx64, staging_dir, number);
    int result = file_open(file, path, flags, err);
    free(path);
    return result;
}

static int write_frame(struct reject_log *log, struct error *err)
{
    if (!log->file.path) {
        log->number = unique_number() | 1;
        TRY(open_log(&log->file, log->staging_dir, log->number, O_WRONLY | O_CREAT | O_EXCL, err));
    }
    struct bytes body = buffer_bytes(&log->pending);
    struct frame_head head = {body.size, hash_bytes(body)};
    log->pending.size = 0;
    TRY(file_write(&log->file, (struct bytes){(const char *)&head, sizeof head}, err));
    return file_write(&log->file, body, err);
}

int reject_log_add(struct reject_log *log, const struct reject *reject, struct error *err)
{
    if (!log->staging_dir)
        return 0;
    wire_put(&log->pending, reject->part);
    wire_put(&log->pending, reject->line);
    wire_put_string(&log->pending, reject->column);
    wire_put_string(&log->pending, reject->cause);
    wire_put_bytes(&log->pending, reject->text);
    return log->pending.size >= FRAME_BYTES ? write_frame(log, err) : 0;
}

int reject_log_finish(struct reject_log *log, bool sync, uint64_t *number, struct error *err)
{
    if (log->pending.size)
        TRY(write_frame(log, err));
    *number = log->file.path ? log->number : 0;
    if (!log->file.path)
        return 0;
    TRY(write_frame(log, err));
    if (sync)
        TRY(file_sync(&log->file, err));
    return file_finish(&log->file, err);
}

void reject_log_release(struct reject_log *log)
{
    file_close(&log->file);
    buffer_release(&log->pending);
}

static int read_frame(const struct file *file, uint64_t *offset, struct buffer *body,
                      struct error *err)
{
    struct frame_head head = {0};
    ssize_t got = file_read_at(file, &head, sizeof head, *offset, err);
    TRY(got);
    body->size = 0;
    if (got == sizeof head && head.size < MAX_FRAME_BYTES) {
        got = file_read_at(file, buffer_reserve(body, head.size), head.size, *offset + sizeof head,
                           err);
        TRY(got);
        body->size = (size_t)got;
    }
    *offset += sizeof head + body->size;
    if (hash_bytes(buffer_bytes(body)) != head.checksum)
        return error_set(err, ERROR_DAMAGED, "%s is damaged", file->path);
    return 0;
}

static int visit_frame(struct bytes body, reject_fn visit, void *arg, struct error *err)
{
    for (struct wire in = wire_open(body); in.rest.size;) {
        struct reject reject = {.part = wire_get(&in)};
        reject.line = wire_get(&in);
        reject.column = wire_get_string(&in);
        reject.cause = wire_get_string(&in);
        reject.text = wire_get_bytes(&in);
        TRY(visit(arg, &reject, err));
    }
    return 0;
}

int rejects_visit(const char *staging_dir, uint64_t number, reject_fn visit, void *arg,
                  struct error *err)
{
    struct file file;
    if (open_log(&file, staging_dir, number, O_RDONLY, err) < 0) {
        err->kind = ERROR_DAMAGED;
        return -1;
    }
    struct buffer body = {0};
    uint64_t offset = 0;
    int result = 0;
    while ((result = read_frame(&file, &offset, &body, err)) == 0 && body.size &&
           (result = visit_frame(buffer_bytes(&body), visit, arg, err)) == 0)
        ;
    buffer_release(&body);
    file_close(&file);
    return result;
}

int too_many_bad_rows(uint64_t limit, const char *cause, struct error *err)
{
    error_set(err, ERROR_DATA, "%s, and there are more than %" PRIu64 " such rows", cause, limit);
    return error_hint(err, "check the delimiter and quoting, or raise read_options.max_bad_rows");
}

/* JSON holds only UTF-8, so other bytes are saved as KEY_hex. */
static void set_text(json_t *object, const char *key, struct bytes text)
{
    if (json_object_set_new(object, key, json_stringn(text.data, text.size)) == 0)
        return;
    struct buffer hex = {0};
    for (size_t i = 0; i < text.size; i++)
        buffer_format(&hex, "%02x", (unsigned char)text.data[i]);
    char *hex_key = string_format("%s_hex", key);
    json_object_set_new(object, hex_key, json_string(buffer_string(&hex)));
    free(hex_key);
    buffer_release(&hex);
}

void reject_put_json(struct buffer *out, const struct reject *reject, const char *file,
                     const char *member)
{
    json_t *object = json_object();
    set_text(object, "file", bytes_of(file));
    if (member)
        set_text(object, "member", bytes_of(member));
    json_object_set_new(object, "line", json_integer((json_int_t)reject->line));
    if (reject->column)
        set_text(object, "column", bytes_of(reject->column));
    set_text(object, "cause", bytes_of(reject->cause));
    set_text(object, reject->column ? "value" : "row", reject->text);
    char *line = json_dumps(object, JSON_PRESERVE_ORDER);
    buffer_format(out, "%s\n", line);
    free(line);
    json_decref(object);
}
