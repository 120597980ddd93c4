#include "serve/outcome.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <resolv.h>
#include <unistd.h>

#define RESULT "result"
#define LOG "log"
#define FIGURE_PREFIX "task-"

enum { LAST_WORDS_BYTES = 16 << 10, MAX_FIGURE_BYTES = 256 << 20 };

struct figures {
    struct dirent **entries;
    int count;
};

static int part_open(struct file *file, const struct job *job, const char *name, int flags,
                     struct error *err)
{
    char *path = string_format("%s/%s", job->folder, name);
    int result = file_open(file, path, flags, err);
    free(path);
    return result;
}

int outcome_begin(const struct job *job, struct file *result, struct file *log, struct error *err)
{
    TRY(folder_create(job->folder, err));
    TRY(part_open(log, job, LOG, O_WRONLY | O_CREAT | O_APPEND, err));
    TRY(part_open(result, job, RESULT, O_WRONLY | O_CREAT | O_APPEND, err));
    return job->format == RESULT_JSON ? file_write(result, bytes_of("{\"result\": "), err) : 0;
}

static int is_figure(const struct dirent *entry)
{
    return fnmatch(FIGURE_PREFIX "*.png", entry->d_name, 0) == 0;
}

/* By task, and then in the order drawn. */
static int figures_list(struct figures *figures, const struct job *job, struct error *err)
{
    *figures = (struct figures){0};
    figures->count = scandir(job->folder, &figures->entries, is_figure, versionsort);
    return figures->count < 0 ? error_system(err, "cannot list %s", job->folder) : 0;
}

static void figures_release(struct figures *figures)
{
    for (int i = 0; i < figures->count; i++)
        free(figures->entries[i]);
    free((void *)figures->entries);
}

static int figure_append(const struct file *result, const struct job *job, const char *name,
                         bool is_first, struct error *err)
{
    struct buffer png = {0}, text = {0};
    char *path = string_format("%s/%s", job->folder, name);
    int status = file_load(path, MAX_FIGURE_BYTES, &png, err);
    if (status == 0) {
        buffer_format(&text, "%s\n{\"task\": %llu, \"png\": \"", is_first ? "" : ",",
                      strtoull(name + strlen(FIGURE_PREFIX), NULL, 10));
        size_t room = png.size / 3 * 4 + sizeof "AAAA";
        char *encoded = buffer_reserve(&text, room);
        text.size += (size_t)b64_ntop((const unsigned char *)png.data, png.size, encoded, room);
        buffer_format(&text, "\"}");
        status = file_write(result, buffer_bytes(&text), err);
    }
    free(path);
    buffer_release(&png);
    buffer_release(&text);
    return status;
}

static int figures_append(const struct file *result, const struct job *job, struct error *err)
{
    struct figures figures;
    TRY(file_write(result, bytes_of(", \"images\": ["), err));
    int status = figures_list(&figures, job, err);
    for (int i = 0; status == 0 && i < figures.count; i++)
        status = figure_append(result, job, figures.entries[i]->d_name, i == 0, err);
    figures_release(&figures);
    return status < 0 ? -1 : file_write(result, bytes_of("]"), err);
}

int outcome_finish(const struct job *job, struct error *err)
{
    if (job->format != RESULT_JSON)
        return 0;
    struct file result;
    TRY(part_open(&result, job, RESULT, O_WRONLY | O_APPEND, err));
    bool failed = (job->wants_figures && figures_append(&result, job, err) < 0) ||
                  file_write(&result, bytes_of("}\n"), err) < 0 || file_finish(&result, err) < 0;
    file_close(&result);
    return failed ? -1 : 0;
}

char *outcome_last_words(const struct job *job)
{
    struct error err;
    struct file log;
    if (part_open(&log, job, LOG, O_RDONLY, &err) < 0)
        return string_copy(err.message);
    char text[LAST_WORDS_BYTES];
    off_t start = lseek(log.fd, 0, SEEK_END) - LAST_WORDS_BYTES;
    ssize_t size = file_read_at(&log, text, sizeof text, (uint64_t)MAX(start, 0), &err);
    file_close(&log);
    /* A NUL that a task printed must not cut off the error, which comes last. */
    for (ssize_t i = 0; i < size; i++)
        if (!text[i])
            text[i] = ' ';
    return size < 0 ? string_copy(err.message) : string_format("%.*s", (int)size, text);
}

int outcome_open(const struct job *job, size_t figure, struct file *body, size_t *figures,
                 struct error *err)
{
    if (job->format != RESULT_PNG)
        return part_open(body, job, RESULT, O_RDONLY, err);
    struct figures found;
    TRY(figures_list(&found, job, err));
    *figures = (size_t)found.count;
    int result = figure >= 1 && figure <= *figures
                     ? part_open(body, job, found.entries[figure - 1]->d_name, O_RDONLY, err)
                     : error_set(err, ERROR_USAGE, "there is no figure %zu: the function drew %zu",
                                 figure, *figures);
    figures_release(&found);
    return result;
}
