/* A table's columns, in order. */
#pragma once

#include "core/table/type.h"

enum { MAX_COLUMNS = 20000 };

struct field {
    const char *name;
    struct type type;
};

/* A view: whoever made it owns the fields. */
struct schema {
    const struct field *fields;
    size_t count;
};

/* Appends the form in which names match: without outer spaces, and in lower case. */
void name_fold(struct bytes name, struct buffer *out);
bool name_matches(const char *a, const char *b);

/* The position of the field whose name matches, or -1. */
int schema_find(struct schema schema, const char *name);
bool schema_equal(struct schema a, struct schema b);
void schema_put(struct buffer *out, struct schema schema);
/* The result lives in `arena`, names included. */
struct schema schema_get(struct wire *in, struct arena *arena);
