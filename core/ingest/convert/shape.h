/* A table's columns and how each is read, as the config and the evidence decide. The master and
 * the workers derive it alike, from the same census. */
#pragma once

#include "core/config/table_config.h"
#include "core/ingest/convert/census.h"

struct shape {
    struct schema schema; /* the stored columns, then the partition columns */
    size_t stored_count;
    struct reading *readings; /* by column */
    struct census columns;    /* by column */
    struct notation notation;
    bool has_decimal_commas;
    const char *missing_partition; /* a partition_by name that no input has, or NULL */
    struct digest digest;          /* of all that decides the values */
    struct arena arena;
};

struct shape *shape_create(const struct table_config *table, const struct census *census);
void shape_destroy(struct shape *shape);

/* Takes over the evidence of a shape with the same digest. */
void shape_take_evidence(struct shape *shape, const struct shape *from);

/* Whether more evidence leaves the column's reading as it is, and beyond doubt. */
bool shape_withstands(const struct shape *shape, size_t column, evidence more);
