/* Where a command's results go: stdout, or a file that appears only once it is whole. A device or
 * a pipe is written in place. */
#pragma once

#include "core/base/file.h"

struct outlet {
    struct buffer pending; /* append here */
    struct file file;
    char *final_path; /* what `file` is renamed to; or NULL */
};

/* NULL is stdout. Close the outlet whether or not this fails. */
int outlet_open(struct outlet *outlet, const char *path, struct error *err) MUST_CHECK;
/* The same for one of our descriptors, which stays open. */
int outlet_open_stream(struct outlet *outlet, int fd, const char *name,
                       struct error *err) MUST_CHECK;
/* Writes what is pending, if that is enough to be worth a call. */
int outlet_drain(struct outlet *outlet, struct error *err) MUST_CHECK;
int outlet_flush(struct outlet *outlet, struct error *err) MUST_CHECK;
int outlet_finish(struct outlet *outlet, struct error *err) MUST_CHECK;
/* Removes an unfinished file. */
void outlet_close(struct outlet *outlet);
