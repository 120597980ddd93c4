/* The columns seen in some input, in order of first appearance, each with the evidence for its
 * type. Manifests store the encoded form. A zeroed census is ready for use. */
#pragma once

#include "core/base/interner.h"
#include "core/ingest/convert/typing.h"
#include "core/table/evidence.h"

struct census_column {
    const char *name; /* as it was first spelled */
    evidence seen;
    bool from_name; /* it comes from file names or metadata in every input that has it */
    struct typing typing;
};

struct census {
    struct interner keys; /* folded names, numbered as the columns are */
    struct census_column *columns;
    size_t capacity;
    uint64_t changes; /* grows whenever the contents change */
    struct buffer key;
};

static inline size_t census_count(const struct census *census)
{
    return census->keys.count;
}

/* Adds the column, or merges it into the one whose name matches. Returns its position. */
uint32_t census_add(struct census *census, struct census_column column);
/* The position of the column whose name matches, or INTERNER_ABSENT. */
uint32_t census_find(struct census *census, const char *name);

/* Whether any column comes from the text of an input. */
bool census_has_text(const struct census *census);

void census_put(struct buffer *out, const struct census_column *columns, size_t count);
/* Adds every column of an encoded census. */
int census_merge(struct census *census, struct bytes encoded, struct error *err) MUST_CHECK;
/* Leaves the census empty and ready for use. */
void census_release(struct census *census);
