#include "core/ingest/check/checker.h"

#include "core/ingest/check/findings.h"
#include "core/ingest/check/key.h"
#include "core/ingest/check/key_file.h"
#include "core/ingest/check/rule.h"

/* One rule's work on the current part. */
struct check {
    bool bound;
    struct tally tally;
    struct key_writer *keys; /* for check_unique */
};

struct checker {
    struct rule_list rules;
    struct check *checks;
    uint64_t mark;
    uint64_t rows, last_line; /* of the current part */
    uint64_t base;            /* the lines of the task's earlier parts */
    struct arena values;      /* of the current part's offences */
    uint32_t *offenders;
    size_t offender_capacity;
};

struct checker *checker_create(const struct table_config *table, struct schema schema,
                               const char *staging_dir, struct error *err)
{
    struct checker *checker = memory_new(1, sizeof *checker);
    checker->rules = rule_list_of(&table->validations);
    checker->checks = memory_new(checker->rules.count, sizeof *checker->checks);
    checker->mark = rules_mark(table);
    for (size_t i = 0; i < checker->rules.count; i++) {
        struct check *check = &checker->checks[i];
        check->bound = rule_bind(&checker->rules.items[i], schema, err) == 0;
        if (!check->bound && err->kind != ERROR_DATA) {
            checker_destroy(checker);
            return NULL;
        }
        if (check->bound && checker->rules.items[i].kind == RULE_UNIQUE && staging_dir) {
            check->keys = memory_new(1, sizeof *check->keys);
            check->keys->folder = staging_dir;
        }
    }
    return checker;
}

void checker_destroy(struct checker *checker)
{
    if (!checker)
        return;
    for (size_t i = 0; i < checker->rules.count; i++) {
        if (checker->checks[i].keys)
            key_writer_release(checker->checks[i].keys);
        free(checker->checks[i].keys);
    }
    rule_list_release(&checker->rules);
    arena_release(&checker->values);
    free(checker->checks);
    free(checker->offenders);
    free(checker);
}

/* The rows of one call of checker_add_rows, in one rule's column. */
struct stretch {
    const struct column *column; /* NULL if the schema lacks it */
    size_t first, count;
    const uint64_t *lines;
};

static struct bytes value_copy(struct checker *checker, const struct column *column, size_t row)
{
    struct buffer text = {0};
    if (column && column->valid[row])
        column_format(column, row, &text);
    size_t size = MIN(text.size, MAX_SHOWN_VALUE_BYTES);
    struct bytes copy = {arena_copy(&checker->values, buffer_bytes(&text).data, size), size};
    buffer_release(&text);
    return copy;
}

/* With `rows` NULL, the offenders are the stretch's first `count` rows. */
static void tally_offenders(struct checker *checker, struct tally *tally, struct stretch stretch,
                            const uint32_t *rows, size_t count)
{
    for (size_t i = 0; i < count && tally->offenders + i < MAX_PLACES; i++) {
        size_t row = rows ? rows[i] : i;
        tally->first[tally->offenders + i] = (struct offence){
            stretch.lines[row], value_copy(checker, stretch.column, stretch.first + row)};
    }
    tally->offenders += count;
}

static int spill_keys(struct check *check, struct stretch stretch, uint64_t base, struct error *err)
{
    struct key_extent *extent = &check->tally.keys;
    size_t width = type_width(stretch.column->type);
    uint64_t bytes_before = check->keys->bytes;
    for (size_t i = 0; i < stretch.count; i++) {
        if (!stretch.column->valid[stretch.first + i])
            continue;
        union scalar room;
        struct bytes key = key_of_row(stretch.column, width, stretch.first + i, &room);
        TRY(key_writer_add(check->keys, (struct key_entry){key, base + stretch.lines[i]}, err));
        extent->count++;
    }
    extent->bytes += check->keys->bytes - bytes_before;
    return 0;
}

static int check_stretch(struct checker *checker, struct rule *rule, struct check *check,
                         struct stretch stretch, struct error *err)
{
    /* A column that a later file brings is null here. */
    if (rule->kind == RULE_NULLS && !stretch.column)
        tally_offenders(checker, &check->tally, stretch, NULL, stretch.count);
    if (!stretch.column)
        return 0;
    if (rule->kind == RULE_UNIQUE)
        return check->keys ? spill_keys(check, stretch, checker->base, err) : 0;
    ssize_t found =
        rule_apply(rule, stretch.column, stretch.first, stretch.count, checker->offenders, err);
    TRY(found);
    tally_offenders(checker, &check->tally, stretch, checker->offenders, (size_t)found);
    return 0;
}

int checker_add_rows(struct checker *checker, const struct batch *batch, size_t first, size_t count,
                     const uint64_t *lines, struct error *err)
{
    if (!checker->rules.count || !count)
        return 0;
    checker->offenders = memory_grow(checker->offenders, &checker->offender_capacity, count,
                                     sizeof *checker->offenders);
    for (size_t i = 0; i < checker->rules.count; i++) {
        struct rule *rule = &checker->rules.items[i];
        struct check *check = &checker->checks[i];
        struct stretch stretch = {check->bound ? &batch->columns[rule->position] : NULL, first,
                                  count, lines};
        TRY(check_stretch(checker, rule, check, stretch, err));
    }
    checker->rows += count;
    checker->last_line = lines[count - 1];
    return 0;
}

int checker_end_part(struct checker *checker, struct buffer *findings, struct error *err)
{
    (void)err;
    if (checker->rules.count)
        part_put_head(findings, checker->mark, checker->rows);
    for (size_t i = 0; i < checker->rules.count; i++) {
        struct tally *tally = &checker->checks[i].tally;
        tally->rule = i;
        if (tally->keys.count) {
            tally->keys.file = checker->checks[i].keys->id;
            tally->keys.base = checker->base;
            tally->keys.span = checker->last_line;
        }
        tally_put(findings, tally);
        *tally = (struct tally){0};
    }
    checker->base += checker->last_line;
    checker->rows = checker->last_line = 0;
    arena_release(&checker->values);
    return 0;
}

int checker_end_task(struct checker *checker, bool sync, struct error *err)
{
    for (size_t i = 0; i < checker->rules.count; i++)
        if (checker->checks[i].keys)
            TRY(key_writer_finish(checker->checks[i].keys, sync, err));
    checker->base = 0;
    return 0;
}
