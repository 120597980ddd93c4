/* Small Parquet files of one schema, read by one query: planning a query costs several times as
 * much as reading such a file. The rows come file by file, each with its file's number. */
#pragma once

#include "core/read/listing.h"
#include "core/read/parquet_tail.h"
#include "core/sql/session.h"

/* Zero it, and set the first group. */
struct parquet_convoy {
    const struct table_config *table;
    struct sql_session *session;
    struct input_list expected; /* the files that will be read next, in order */

    size_t length, position; /* in files; a length of 0: there is no convoy */
    bool has_rows_in_hand;   /* of a later file */
    struct parquet_tail tail;
    struct buffer sql;
};

/* Call it as each member starts, with its path if it is a whole, plain file, else NULL. Returns
 * whether the convoy under way goes on with it. */
bool parquet_convoy_advance(struct parquet_convoy *convoy, const char *path);
/* Starts one at the member in hand, which is lent in slot 0, if files like it follow. Returns 1 if
 * so; the session then has one more column than the files. */
int parquet_convoy_start(struct parquet_convoy *convoy, const struct parquet_tail *tail,
                         struct error *err) MUST_CHECK;
/* As sql_next, for the file in hand. A failure may be any file's. */
int parquet_convoy_next(struct parquet_convoy *convoy, struct error *err) MUST_CHECK;
/* From then on, the expected files are read one by one. */
void parquet_convoy_disband(struct parquet_convoy *convoy);
void parquet_convoy_release(struct parquet_convoy *convoy);
