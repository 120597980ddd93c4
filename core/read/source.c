#include "core/read/source.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "core/read/encoding.h"
#include "core/read/gzip.h"
#include "core/read/read_ahead.h"
#include "core/read/unpack.h"

/* How much smaller compressed text usually is. */
enum { TYPICAL_RATIO = 4 };
enum { LEAST_READ_AHEAD_BYTES = 2 << 20 };

struct source {
    const struct table_config *table;
    const struct input_file *listed;
    struct file_kind kind;
    struct file file;
    struct file_stream bytes;
    struct stream *outer; /* the file, decompressed */
    struct unpacker *unpacker;

    struct member member;
    struct stream *packed; /* an archive's member, as it was before it was packed */
    struct stream *inner;  /* that member decompressed, if it is a compressed file */
    struct stream *plain;  /* one of the above; NULL before the first member */
    struct stream *ahead;  /* if not NULL, it has `plain` to itself */
};

static struct stream *decoder_create(struct stream *input, enum compression compression)
{
    return compression == COMPRESSION_GZIP ? gzip_stream_create(input)
                                           : unpack_stream_create(input, compression);
}

static int open_layers(struct source *source, struct error *err)
{
    struct file_kind kind = source->kind;
    source->bytes = file_stream_of(&source->file, source->listed->size);
    source->outer = &source->bytes.stream;
    if (kind.compression && kind.container == CONTAINER_ZIP) {
        error_set(err, ERROR_DATA, "a zip cannot be read from inside another compression");
        return error_hint(err, "decompress it first");
    }
    if (kind.compression)
        source->outer = decoder_create(source->outer, kind.compression);
    if (kind.container)
        source->unpacker = unpacker_create(kind.container, source->outer,
                                           kind.compression ? NULL : &source->bytes);
    return 0;
}

struct source *source_open(const struct table_config *table, const struct input_file *file,
                           struct error *err)
{
    struct source *source = memory_new(1, sizeof *source);
    source->table = table;
    source->listed = file;
    source->kind = file_kind_of(file->content ? "" : file->path);
    if (file_open(&source->file, file->content ? file->content : file->path, O_RDONLY, err) < 0 ||
        source_check_unchanged(source, err) < 0 || open_layers(source, err) < 0) {
        source_destroy(source);
        return NULL;
    }
    return source;
}

static void close_member(struct source *source)
{
    stream_destroy(source->ahead);
    stream_destroy(source->inner);
    stream_destroy(source->packed);
    source->ahead = source->inner = source->packed = NULL;
}

void source_destroy(struct source *source)
{
    if (!source)
        return;
    close_member(source);
    unpacker_destroy(source->unpacker);
    stream_destroy(source->outer);
    file_close(&source->file);
    free(source);
}

static bool holds_clutter(const char *path)
{
    char *copy = string_copy(path), *rest = copy;
    bool clutter = false;
    for (const char *part; !clutter && (part = strsep(&rest, "/"));)
        clutter = strcmp(part, ".") != 0 && strcmp(part, "..") != 0 && file_name_is_clutter(part);
    free(copy);
    return clutter;
}

/* A glob matches a member's path, or any tail of it that starts at a folder or at its name. */
static bool glob_picks(const char *glob, const char *path)
{
    while (strncmp(glob, "**/", 3) == 0)
        glob += 3;
    const char *deep = strstr(glob, "/**/");
    char *shallow = deep ? string_format("%.*s%s", (int)(deep - glob), glob, deep + 3) : NULL;
    bool picked = shallow && glob_picks(shallow, path);
    free(shallow);
    for (const char *tail = path; tail && !picked; tail = strchr(tail, '/')) {
        tail += *tail == '/';
        picked = strcmp(glob, tail) == 0 || fnmatch(glob, tail, deep ? 0 : FNM_PATHNAME) == 0;
    }
    return picked;
}

static bool table_picks(const struct table_config *table, const char *path)
{
    bool clutter = holds_clutter(path);
    for (size_t i = 0; i < table->members.count; i++) {
        const char *glob = table->members.items[i];
        if ((!clutter || holds_clutter(glob)) && glob_picks(glob, path))
            return true;
    }
    return table->members.count == 0 && !clutter;
}

static int next_packed(struct source *source, struct error *err)
{
    struct packed_entry entry;
    close_member(source);
    do {
        int found = unpacker_next(source->unpacker, &entry, err);
        if (found <= 0)
            return found;
    } while (!table_picks(source->table, entry.name));

    struct file_kind kind = file_kind_of(entry.name);
    if (entry.link || entry.encrypted || kind.container) {
        error_set(err, ERROR_DATA, "the member %s is %s", quoted_text(bytes_of(entry.name)).text,
                  entry.link        ? "a link"
                  : entry.encrypted ? "encrypted"
                                    : "itself an archive");
        return error_hint(err, "unpack the archive first, or pick other members with `files`");
    }
    source->plain = source->packed = unpacker_open(source->unpacker, &entry);
    if (kind.compression)
        source->plain = source->inner = decoder_create(source->packed, kind.compression);
    source->member = (struct member){
        .name = entry.name,
        .size = entry.size * (kind.compression ? TYPICAL_RATIO : 1),
        .format = input_format_of(source->table, entry.name),
    };
    return 1;
}

static int next_whole(struct source *source)
{
    if (source->plain)
        return 0;
    bool compressed = source->kind.compression != COMPRESSION_NONE;
    source->plain = source->outer;
    source->member = (struct member){
        .size = source->listed->size * (compressed ? TYPICAL_RATIO : 1),
        .splittable = !compressed && encoding_keeps_offsets(source->table->read.encoding),
        .format = input_format_of(source->table, source->listed->path),
    };
    return 1;
}

int source_next(struct source *source, struct member *member, struct error *err)
{
    int found = source->unpacker ? next_packed(source, err) : next_whole(source);
    *member = source->member;
    return found;
}

const struct member *source_member(const struct source *source)
{
    return &source->member;
}

const char *source_path(const struct source *source)
{
    return source->listed->path;
}

const struct file *source_file(const struct source *source)
{
    return &source->file;
}

void source_read_ahead(struct source *source)
{
    if (source->plain != &source->bytes.stream && source->member.size >= LEAST_READ_AHEAD_BYTES)
        source->ahead = read_ahead_create(source->plain);
}

ssize_t source_read(struct source *source, void *data, size_t size, struct error *err)
{
    struct stream *stream = source->ahead ? source->ahead : source->plain;
    return stream->read(stream, data, size, err);
}

uint64_t source_position(const struct source *source)
{
    return source->bytes.offset;
}

void source_seek(struct source *source, uint64_t offset)
{
    if (source->member.splittable)
        source->bytes.offset = offset;
}

bool source_is_solid(const struct source *source)
{
    return source->kind.container && source->kind.compression;
}

int source_check_unchanged(const struct source *source, struct error *err)
{
    const struct input_file *listed = source->listed;
    struct stat info;
    if (fstat(source->file.fd, &info) < 0)
        return error_system(err, "cannot read %s", listed->path);
    if ((uint64_t)info.st_size == listed->size && time_ns(info.st_mtim) == listed->modified_ns)
        return 0;
    error_set(err, ERROR_FAILED, "%s changed during the run", listed->path);
    return error_hint(err, "run again once nothing is writing to it");
}
