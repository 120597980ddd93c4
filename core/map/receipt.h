/* What became of one task in one run. The journal holds these. */
#pragma once

#include "core/map/spool.h"

struct attempt {
    double seconds, cpu_seconds;
    struct bytes error;     /* one line; empty after success */
    struct bytes traceback; /* Python's, else the end of what a failure wrote to stderr */
    struct blob out, err;
};

struct call_receipt {
    bool has_failed;
    size_t task;        /* from 0 */
    struct bytes label; /* its input, for a person */
    size_t figures;
    struct blob value; /* what a function returned: see value.h */
    size_t attempt_count;
    struct bytes attempts; /* each from attempt_put */

    /* Filled in by call_receipt_get. */
    struct attempt last;
    double seconds, cpu_seconds; /* of all attempts */
};

void attempt_put(struct buffer *out, const struct attempt *attempt);
void call_receipt_put(struct buffer *out, const struct call_receipt *receipt);
/* These point into the bytes being read. */
struct attempt attempt_get(struct wire *in);
int call_receipt_get(struct call_receipt *receipt, struct bytes bytes,
                     struct error *err) MUST_CHECK;
bool call_receipt_has_failed(struct bytes bytes);

/* Appends `task 3 ("a.zip"): exited with code 9`. */
void call_receipt_describe(const struct call_receipt *failure, struct buffer *out);
/* For struct phase. */
void call_receipt_explain(struct bytes bytes, struct buffer *name, struct buffer *failure);
/* Sets the error of a run in which `failed` of `total` tasks failed, and returns -1. */
int call_receipt_blame(const struct call_receipt *first_failure, size_t failed, size_t total,
                       struct error *err);
