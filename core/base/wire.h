/* The encoding of tasks, results and stored records: LEB128 numbers and counted strings, the same
 * on every machine. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/memory.h"

void wire_put(struct buffer *out, uint64_t number);
/* Zigzag. */
void wire_put_signed(struct buffer *out, int64_t number);
void wire_put_double(struct buffer *out, double number);
void wire_put_bytes(struct buffer *out, struct bytes bytes);
/* Keeps NULL apart from "". */
void wire_put_string(struct buffer *out, const char *text);
void wire_put_error(struct buffer *out, const struct error *err);

/* Reading past the end gives zeros and empty views and sets `broken`, so check once, at the end. */
struct wire {
    struct bytes rest;
    bool broken;
};

static inline struct wire wire_open(struct bytes bytes)
{
    return (struct wire){bytes, false};
}

uint64_t wire_get(struct wire *in);
int64_t wire_get_signed(struct wire *in);
double wire_get_double(struct wire *in);
/* The number of items that follow. Never more than the bytes left, so safe to allocate for. */
size_t wire_get_count(struct wire *in);
/* These three point into the bytes being read. */
struct bytes wire_get_raw(struct wire *in, size_t size);
struct bytes wire_get_bytes(struct wire *in);
const char *wire_get_string(struct wire *in);
void wire_get_error(struct wire *in, struct error *err);
/* Fails with ERROR_DAMAGED, naming `what`, if any read was past the end. */
int wire_check(const struct wire *in, const char *what, struct error *err) MUST_CHECK;
