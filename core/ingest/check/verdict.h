/* On the master: judges a table by its validations, from the findings of all its inputs, whether
 * they were read in this run or in an earlier one. */
#pragma once

#include "core/config/table_config.h"
#include "core/schedule/pool.h"

struct checked_input {
    const char *path; /* as messages should show it */
    uint64_t rows;
    struct bytes findings; /* input_facts.checks, new or from the manifest */
};

struct verdict_request {
    const struct table_config *table;
    struct schema schema;               /* every column, those of partitions included */
    const struct checked_input *inputs; /* all that the table will hold, in order */
    size_t input_count;
    const char *staging_dir; /* as the checkers had it. NULL, in a dry run, skips check_unique */
    const char *keep_dir;    /* for check_unique's keys alone; made if needed; lasts between runs */
};

/* Fails with one ERROR_DATA that gives each broken rule, its count and its first places. On success
 * the keys that the findings refer to are safe in keep_dir, and staging may go. */
int verdict_reach(struct pool *pool, const struct verdict_request *request,
                  struct error *err) MUST_CHECK;

/* Removes the kept keys that no input refers to. Call it once the manifest holds these inputs. */
int verdict_tidy(const struct verdict_request *request, struct error *err) MUST_CHECK;

/* Whether stored findings can stand for their input: they were made under the table's present
 * rules, in a format that this release reads, and their keys are still kept. */
bool findings_reusable(const struct table_config *table, struct bytes findings,
                       const char *keep_dir);

extern const struct task_kind unique_task_kind, keep_keys_task_kind;
