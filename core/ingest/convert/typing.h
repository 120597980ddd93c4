/* The types that typed inputs, such as Parquet, give a column. Like evidence it only adds up, so
 * the outcome cannot depend on the order of the inputs. A zeroed one says nothing. */
#pragma once

#include "core/sql/session.h"
#include "core/table/evidence.h"

struct typing {
    uint16_t kinds;              /* the bits are stored in manifests */
    uint8_t whole_digits, scale; /* of the exact numbers */
};

/* What a column's type says by itself. It yields to any column that has values. */
struct typing typing_of(struct type type);
/* Adds what some of a column's rows say. */
void typing_add(struct typing *typing, struct type type, struct sql_column column, size_t rows);
struct typing typing_merge(struct typing a, struct typing b);

static inline uint32_t typing_pack(struct typing typing)
{
    return (uint32_t)typing.kinds | (uint32_t)typing.whole_digits << 16 |
           (uint32_t)typing.scale << 24;
}

static inline struct typing typing_unpack(uint32_t bits)
{
    return (struct typing){(uint16_t)bits, (uint8_t)(bits >> 16), (uint8_t)(bits >> 24)};
}

/* Widens a reading, which was settled from `seen`, to the narrowest type that loses nothing. */
void reading_widen(struct reading *reading, evidence seen, struct typing typing);
