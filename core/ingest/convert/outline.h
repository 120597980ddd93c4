/* The shape of a whole conversion, of which only a sample is carried out. */
#pragma once

#include "core/ingest/convert/conversion.h"

struct input_amount {
    double text_bytes; /* an estimate, for compressed inputs */
    double files;
};

struct outline {
    struct input_amount *splits; /* one for each task of the whole conversion */
    size_t split_count;
    struct input_amount sampled;
    /* How many sets of values the inputs' paths give the partition columns. At least 1. */
    size_t path_partitions, sampled_path_partitions;
};

/* In place of conversion_read. Plans every input, and reads about eight batches from the starts of
 * inputs that are spread over the list. The outline lives in `arena`. */
int conversion_read_sample(struct conversion *conversion, struct arena *arena,
                           struct outline *outline, struct error *err) MUST_CHECK;
