/* Bad rows and bad values, staged by the task that met them, since they may be very many. */
#pragma once

#include "core/base/file.h"

struct reject {
    uint64_t part, line;
    const char *column; /* NULL for a whole row */
    const char *cause;
    struct bytes text;
};

/* Zero it, and set staging_dir; with none, nothing is kept. */
struct reject_log {
    const char *staging_dir;
    uint64_t number; /* names the file */
    struct file file;
    struct buffer pending;
};

int reject_log_add(struct reject_log *log, const struct reject *reject,
                   struct error *err) MUST_CHECK;
/* Ends a task, and gives its file's number, or 0 if it has none. */
int reject_log_finish(struct reject_log *log, bool sync, uint64_t *number,
                      struct error *err) MUST_CHECK;
void reject_log_release(struct reject_log *log);

typedef int (*reject_fn)(void *arg, const struct reject *reject, struct error *err);
int rejects_visit(const char *staging_dir, uint64_t number, reject_fn visit, void *arg,
                  struct error *err) MUST_CHECK;

/* Sets ERROR_DATA, with no place. */
int too_many_bad_rows(uint64_t limit, const char *cause, struct error *err);

/* Appends a line of JSON. `member` may be NULL. */
void reject_put_json(struct buffer *out, const struct reject *reject, const char *file,
                     const char *member);
