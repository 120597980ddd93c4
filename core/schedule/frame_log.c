#include "core/schedule/frame_log.h"

#include <endian.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/hash.h"
#include "core/base/memory.h"

enum { WINDOW_BYTES = 256 << 10 };

/* Little-endian, before each frame's bytes. */
struct frame_header {
    uint64_t size, checksum;
};

_Static_assert(sizeof(struct frame_header) == FRAME_HEADER_BYTES, "the header has no padding");

/* The part of the file that is in memory. */
struct window {
    const struct file *file;
    uint64_t file_size, start;
    struct buffer bytes;
};

/* Returns 1 with `view` set, or 0 if the file ends too soon. Offsets must not go back. */
static int window_view(struct window *window, uint64_t offset, uint64_t size, struct bytes *view,
                       struct error *err)
{
    if (offset > window->file_size || size > window->file_size - offset)
        return 0;
    if (offset + size > window->start + window->bytes.size) {
        size_t wanted = MIN(MAX(size, WINDOW_BYTES), window->file_size - offset);
        window->bytes.size = 0;
        ssize_t got =
            file_read_at(window->file, buffer_reserve(&window->bytes, wanted), wanted, offset, err);
        TRY(got);
        window->start = offset;
        window->bytes.size = (size_t)got;
        if ((size_t)got < size)
            return 0;
    }
    *view = (struct bytes){window->bytes.data + (offset - window->start), size};
    return 1;
}

/* Returns 1 with `frame` set, or 0 if no sound frame starts at `offset`. */
static int frame_read(struct window *window, uint64_t offset, struct bytes *frame,
                      struct error *err)
{
    struct frame_header header;
    int found = window_view(window, offset, sizeof header, frame, err);
    if (found <= 0)
        return found;
    memcpy(&header, frame->data, sizeof header);
    found = window_view(window, offset + sizeof header, le64toh(header.size), frame, err);
    return found <= 0 ? found : hash_bytes(*frame) == le64toh(header.checksum);
}

/* Leaves *offset past the last frame visited. */
static int frames_scan(const struct frame_log *log, uint64_t *offset, uint64_t last,
                       const struct frame_visitor *visitor, struct error *err)
{
    struct window window = {.file = &log->file, .file_size = log->size};
    struct bytes frame;
    int result = 0;
    while (*offset <= last && (result = frame_read(&window, *offset, &frame, err)) > 0) {
        if (visitor && (result = visitor->visit(visitor->arg, frame, *offset, err)) < 0)
            break;
        *offset += sizeof(struct frame_header) + frame.size;
    }
    buffer_release(&window.bytes);
    return result < 0 ? -1 : 0;
}

/* Sets log->size to the sound part's, which is 0 if the file does not start with `format`. */
static int log_load(struct frame_log *log, struct frame_format format,
                    const struct frame_visitor *visitor, struct error *err)
{
    struct frame_format found = {0};
    TRY(file_read_at(&log->file, &found, sizeof found, 0, err));
    bool is_ours = memcmp(found.magic, format.magic, sizeof format.magic) == 0;
    if (is_ours && found.version > format.version) {
        error_set(err, ERROR_FAILED, "%s was written by a newer fairway", log->file.path);
        return error_hint(err, "use that version, or remove the file");
    }
    uint64_t end = 0;
    if (is_ours && found.version == format.version) {
        end = sizeof format;
        TRY(frames_scan(log, &end, UINT64_MAX, visitor, err));
    }
    log->size = end;
    return 0;
}

static int log_open(struct frame_log *log, const char *path, int flags, struct frame_format format,
                    const struct frame_visitor *visitor, struct error *err)
{
    struct stat info;
    TRY(file_open(&log->file, path, flags | O_APPEND, err));
    if (fstat(log->file.fd, &info) < 0)
        return error_system(err, "cannot read %s", path);
    log->size = (uint64_t)info.st_size;
    TRY(log_load(log, format, visitor, err));
    if (!(flags & O_CREAT))
        return 0;
    if (log->size < (uint64_t)info.st_size && ftruncate(log->file.fd, (off_t)log->size) < 0)
        return error_system(err, "cannot write %s", path);
    if (log->size)
        return 0;
    log->size = sizeof format;
    return file_write(&log->file, (struct bytes){(const char *)&format, sizeof format}, err);
}

int frame_log_open(struct frame_log *log, const char *path, int flags, struct frame_format format,
                   const struct frame_visitor *visitor, struct error *err)
{
    *log = (struct frame_log){0};
    int result = log_open(log, path, flags, format, visitor, err);
    if (result < 0)
        frame_log_close(log);
    return result;
}

int frame_log_visit(const struct frame_log *log, uint64_t first, uint64_t last,
                    const struct frame_visitor *visitor, struct error *err)
{
    return frames_scan(log, &first, last, visitor, err);
}

int frame_log_append(struct frame_log *log, struct bytes frame, struct error *err)
{
    struct frame_header header = {htole64(frame.size), htole64(hash_bytes(frame))};
    log->scratch.size = 0;
    buffer_append(&log->scratch, &header, sizeof header);
    buffer_append(&log->scratch, frame.data, frame.size);
    TRY(file_write(&log->file, buffer_bytes(&log->scratch), err));
    log->size += log->scratch.size;
    return 0;
}

void frame_log_close(struct frame_log *log)
{
    file_close(&log->file);
    buffer_release(&log->scratch);
}
