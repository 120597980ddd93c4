/* The master's record of a conversion, shared by the files that plan, run and report it. */
#pragma once

#include "core/ingest/convert/conversion.h"
#include "core/ingest/convert/number_set.h"
#include "core/ingest/convert/outcome.h"
#include "core/ingest/convert/shape.h"
#include "core/ingest/convert/survey.h"

/* One task's worth of input. */
struct split {
    struct portion *portions;
    size_t portion_count;
    uint64_t size;
    size_t filter;   /* as for convert_task_put */
    struct span cut; /* the first portion's span as planned */
    uint64_t guess;  /* where the task took that span's records to start; 0 until known */
    bool done;
    bool has_stale_fault; /* in the journal, from a run with another max_bad_rows */
    struct outcome outcome;
};

/* A part of a split that is done and whose start is sure. */
struct placed_part {
    const struct part *part;
    size_t input;
    uint64_t lines_before;
};

struct input_state {
    struct bytes remembered;       /* evidence */
    size_t first_part, part_count; /* among the placed parts */
    bool has_facts;
    struct input_facts facts;
};

struct conversion {
    struct pool *pool;
    struct conversion_request request;
    struct arena arena;
    const char *preprocessed_dir; /* NULL until it is needed */
    struct survey *surveys;       /* by input */
    struct input_state *inputs;   /* by input */
    struct interner *filters;
    struct digest *filter_digests;
    size_t filter_count;

    struct split *splits; /* in input order */
    size_t split_count, split_capacity;
    struct placed_part *parts;
    size_t part_count, part_capacity;

    struct interner evidence_set;
    struct interner partitions_met; /* by any attempt, even one that was thrown away */
    struct interner partitions;
    uint32_t *partition_of_met;

    struct census census;
    struct shape *shape;
    struct table_layout layout;
    struct bytes *receipts;
    struct number_list fed;
};

/* plan.c: surveys the inputs as far as needed, and adds their splits. */
int conversion_plan(struct conversion *conversion, const size_t *inputs, size_t count,
                    size_t filter, struct error *err) MUST_CHECK;

/* columns.c: derives the census and the shape anew from all evidence that can be trusted. */
int conversion_settle(struct conversion *conversion, struct error *err) MUST_CHECK;
/* The shape that some encoded censuses alone would give, for the caller to destroy; or NULL. */
struct shape *conversion_shape_of(const struct conversion *conversion, const struct bytes *encoded,
                                  size_t count, struct error *err);

/* facts.c: the input's encoded census. */
struct bytes conversion_evidence(struct conversion *conversion, size_t input);

/* rounds.c: runs and reruns splits until all are staged in the final shape. */
int conversion_run(struct conversion *conversion, struct error *err) MUST_CHECK;
