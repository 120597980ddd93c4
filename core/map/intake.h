/* What inputs.c shares with the readers of each format. */
#pragma once

#include "core/map/inputs.h"
#include "core/map/template.h"
#include "core/schedule/frame_log.h"

struct intake {
    const struct input_source *source;
    const char *work;
    uint64_t line; /* where the reader is, for messages; 0 for nowhere */

    struct frame_log log;
    struct buffer frame, record;
    struct digest digest;
};

/* `letter` is as in a function's payload. */
int intake_add(struct intake *intake, char letter, const struct input *input,
               struct error *err) MUST_CHECK;

int intake_read_lines(struct intake *intake, struct error *err) MUST_CHECK;
int intake_read_json_lines(struct intake *intake, struct error *err) MUST_CHECK;
int intake_read_json(struct intake *intake, struct error *err) MUST_CHECK;
int intake_read_pickles(struct intake *intake, struct error *err) MUST_CHECK;
int intake_read_rows(struct intake *intake, struct error *err) MUST_CHECK;
/* Copies the input to a file. */
int intake_copy(struct intake *intake, const char *path, struct error *err) MUST_CHECK;
