#include "core/base/imports.h"

#include <dirent.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "core/base/clock.h"
#include "core/base/file.h"

enum { MAX_NOTE_BYTES = 64 << 20 };

static const char *entry_check(struct arena *arena, const char *entry, const char *base)
{
    char *rest;
    long long size = strtoll(entry, &rest, 10);
    long long modified_ns = strtoll(rest, &rest, 10);
    rest += *rest == ' ';
    const char *path =
        arena_format(arena, "%s%s%s", *rest == '/' ? "" : base, *rest == '/' ? "" : "/", rest);
    struct stat info;
    if (stat(path, &info) < 0 || (info.st_size == size && time_ns(info.st_mtim) == modified_ns))
        return NULL;
    return path_within(path, base);
}

/* A note that cannot be read vouches for nothing, so it counts as changed itself. */
static const char *note_check(struct arena *arena, const char *note, const char *base)
{
    struct buffer text = {0};
    struct error unread;
    const char *changed = file_load(note, MAX_NOTE_BYTES, &text, &unread) < 0 ? note : NULL;
    const char *entries = buffer_string(&text);
    for (size_t at = 0; !changed && at < text.size; at += strlen(entries + at) + 1)
        changed = entry_check(arena, entries + at, base);
    buffer_release(&text);
    return changed;
}

const char *imports_find_changed(struct arena *arena, const char *notes, const char *base)
{
    DIR *folder = opendir(notes);
    if (!folder)
        return NULL;
    const char *changed = NULL;
    for (const struct dirent *entry; !changed && (entry = readdir(folder));)
        if (fnmatch("*.note", entry->d_name, 0) == 0)
            changed = note_check(arena, arena_format(arena, "%s/%s", notes, entry->d_name), base);
    closedir(folder);
    return changed;
}
