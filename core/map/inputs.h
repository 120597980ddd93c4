/* map's inputs. They are read and checked once, before anything runs, and stored in the work
 * folder in the form that a task needs. */
#pragma once

#include "core/config/table_config.h"
#include "core/map/records.h"

struct input_source {
    const char *path;           /* "-" is stdin */
    const char *format;         /* lines, csv, jsonl or pickles; NULL goes by the extension */
    struct string_list command; /* with placeholders: see template.h; none for a function */
};

/* `digest` stands for all that was stored. Bad input is ERROR_USAGE. */
int inputs_store(const struct input_source *source, const char *work, struct digest *digest,
                 struct error *err) MUST_CHECK;

struct stored_input {
    struct bytes label;
    /* A command's words, each ended by a NUL. For a function, a letter (l: a line, j: JSON,
     * p: a pickle) and the input. */
    struct bytes payload;
};

struct stored_input stored_input_get(struct bytes record);

struct stored_inputs {
    struct record_reader reader;
    uint64_t *offsets;
    size_t count, capacity;
};

/* Close `inputs` whether or not this fails. */
int stored_inputs_open(struct stored_inputs *inputs, const char *work,
                       struct error *err) MUST_CHECK;
void stored_inputs_close(struct stored_inputs *inputs);
