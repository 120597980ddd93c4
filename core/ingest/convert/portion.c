#include "core/ingest/convert/portion.h"

#include <inttypes.h>

#include "core/base/file.h"

void input_file_put(struct buffer *out, const struct input_file *file)
{
    wire_put_string(out, file->path);
    wire_put(out, file->size);
    wire_put_signed(out, file->modified_ns);
    wire_put_signed(out, file->changed_ns);
    wire_put_string(out, file->content);
}

struct input_file input_file_get(struct wire *in)
{
    struct input_file file = {.path = wire_get_string(in)};
    file.size = wire_get(in);
    file.modified_ns = wire_get_signed(in);
    file.changed_ns = wire_get_signed(in);
    file.content = wire_get_string(in);
    return file;
}

void portion_put(struct buffer *out, const struct portion *portion, const struct input_file *file)
{
    input_file_put(out, file);
    wire_put(out, portion->first_member);
    wire_put(out, portion->member_count);
    wire_put(out, portion->span.begin);
    wire_put(out, portion->span.end);
    wire_put(out, portion->span.exact);
}

void portion_get(struct wire *in, struct portion *portion, struct input_file *file)
{
    *file = input_file_get(in);
    portion->first_member = (uint32_t)wire_get(in);
    portion->member_count = (uint32_t)wire_get(in);
    portion->span.begin = wire_get(in);
    portion->span.end = wire_get(in);
    portion->span.exact = wire_get(in);
}

void place_put(struct buffer *out, const struct table_config *table, const char *path,
               const char *member, uint64_t line)
{
    buffer_format(out, "%s", path_within(path, table->project_dir));
    if (member)
        buffer_format(out, "/%s", member);
    if (line)
        buffer_format(out, ":%" PRIu64, line);
}

int place_error(const struct table_config *table, const char *path, const char *member,
                uint64_t line, struct error *err)
{
    struct buffer place = {0};
    place_put(&place, table, path, member, line);
    error_prefix(err, "%s", buffer_string(&place));
    buffer_release(&place);
    return -1;
}
