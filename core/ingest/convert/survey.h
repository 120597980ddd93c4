/* A first look at inputs: their members and sizes, and a guess at their columns. */
#pragma once

#include "core/read/listing.h"
#include "core/schedule/pool.h"

struct survey {
    bool done;
    bool has_fault;      /* some header could not be read */
    bool splittable;     /* one member, which a reader can start anywhere in */
    size_t member_count; /* 0 where the members cannot be reached one by one */
    const uint64_t *member_sizes;
    uint64_t size; /* of the text; an estimate */
    struct bytes evidence;
};

struct survey_request {
    const struct table_config *table;
    struct input_list inputs;
    const size_t *chosen; /* numbers in `inputs` */
    size_t chosen_count;
    bool every_member; /* else only an archive's first few headers are read */
};

/* Fills surveys[i] for each chosen input i, in `arena`. Malformed text is left for the conversion
 * to report; a name that naming_pattern does not match is reported here. */
int survey_inputs(struct pool *pool, const struct survey_request *request, struct arena *arena,
                  struct survey *surveys, struct error *err) MUST_CHECK;
