/* The keys under validations:. A block first drops the inherited rules of each kind that it names,
 * then its rules add up, since the same key under level1: and level2: counts both times. */
#include "core/base/pattern.h"
#include "core/config/draft.h"

/* No size is given: forget_inherited does what a null would. */
#define RULES(member) .offset = offsetof(struct draft, table.validations.member)

enum rule_key { MIN_ROWS, MAX_ROWS, NULLS, UNIQUE, EXPECTED, RANGE, VALUES, PATTERN };

static struct validations *rules_of(const struct entry *entry)
{
    return &((struct draft *)entry->target)->table.validations;
}

static void read_row_limit(const struct entry *entry)
{
    static const struct key count = {.size = sizeof(int64_t), .max = MAX_COUNT};
    int64_t *limit = entry->field, given = -1;
    if (entry->value->kind != NODE_NULL)
        read_integer(&(struct entry){entry->loader, &count, entry->value, NULL, &given});
    bool stricter = entry->key->variant == MIN_ROWS ? given > *limit : given < *limit;
    if (given >= 0 && (*limit < 0 || stricter))
        *limit = given;
}

static const struct key expected_columns_keys[] = {
    {"columns", read_more, RULES(expected_columns)},
    {"strict", read_boolean, TABLE(validations.only_expected_columns)},
    {0},
};

static void read_expected_columns(const struct entry *entry)
{
    if (entry->value->kind != NODE_MAP)
        read_more(entry);
    else if (node_find(entry->value, "columns"))
        read_section(entry);
    else
        node_refuse(entry->loader, entry->value, "give a list, or {columns: [...], strict: true}");
}

static const struct key range_keys[] = {
    {"min", read_text, FIELD_OF(struct range_check, min)},
    {"max", read_text, FIELD_OF(struct range_check, max)},
    {0},
};

static struct range_check range_read(struct loader *loader, const struct node *value)
{
    struct range_check range = {.column = value->key};
    double min, max;
    keys_read(loader, range_keys, value, &range, &(struct range_check){0});
    if (value->kind == NODE_NULL || (value->kind == NODE_MAP && !value->count))
        node_refuse(loader, value, "a range needs min, max or both");
    if (range.min && range.max && text_to_number(range.min, &min) &&
        text_to_number(range.max, &max) && min > max)
        node_refuse(loader, value, "min is above max");
    return range;
}

/* How many columns a rule's mapping names. */
static size_t column_count(const struct entry *entry)
{
    return node_is_map(entry->loader, entry->value) ? entry->value->count : 0;
}

static void read_ranges(const struct entry *entry)
{
    struct validations *rules = rules_of(entry);
    size_t count = column_count(entry);
    struct range_check *ranges =
        array_extend(entry->loader, rules->ranges, rules->range_count, count, sizeof *ranges);
    for (size_t i = 0; i < count; i++)
        ranges[rules->range_count++] = range_read(entry->loader, &entry->value->items[i]);
    rules->ranges = ranges;
}

static void read_values(const struct entry *entry)
{
    struct validations *rules = rules_of(entry);
    size_t count = column_count(entry);
    struct values_check *checks =
        array_extend(entry->loader, rules->values, rules->values_count, count, sizeof *checks);
    for (size_t i = 0; i < count; i++) {
        const struct node *value = &entry->value->items[i];
        if (value->kind != NODE_SCALAR && !value->count)
            node_refuse(entry->loader, value, "list the values that are allowed");
        checks[rules->values_count++] =
            (struct values_check){value->key, node_list(entry->loader, value)};
    }
    rules->values = checks;
}

static const char *expression_read(struct loader *loader, const struct node *value)
{
    struct error err;
    if (!node_text(loader, value))
        return NULL;
    struct pattern *pattern = pattern_create(value->text, true, &err);
    if (!pattern)
        mistake_add_error(loader, value->place, value->key, &err);
    pattern_destroy(pattern);
    return value->text;
}

static void read_patterns(const struct entry *entry)
{
    struct string_map *patterns = entry->field;
    size_t count = column_count(entry);
    struct string_pair *pairs =
        array_extend(entry->loader, patterns->items, patterns->count, count, sizeof *pairs);
    for (size_t i = 0; i < count; i++) {
        const struct node *value = &entry->value->items[i];
        pairs[patterns->count++] =
            (struct string_pair){value->key, expression_read(entry->loader, value)};
    }
    patterns->items = pairs;
}

static const struct key rule_keys[] = {
    {"min_rows", read_row_limit, RULES(min_rows), .variant = MIN_ROWS},
    {"max_rows", read_row_limit, RULES(max_rows), .variant = MAX_ROWS},
    {"check_nulls", read_more, RULES(not_null), .variant = NULLS},
    {"check_unique", read_more, RULES(unique), .variant = UNIQUE},
    {"expected_columns", read_expected_columns, RULES(expected_columns), .variant = EXPECTED,
     .keys = expected_columns_keys},
    {"check_range", read_ranges, .variant = RANGE},
    {"check_values", read_values, .variant = VALUES},
    {"check_pattern", read_patterns, RULES(patterns), .variant = PATTERN},
    {0},
};

const struct key validation_keys[] = {
    {"level1", read_section, .keys = rule_keys},
    {"level2", read_section, .keys = rule_keys},
    {.keys = rule_keys},
};

static void forget_rules(struct validations *rules, enum rule_key kind)
{
    switch (kind) {
    case MIN_ROWS:
        rules->min_rows = -1;
        break;
    case MAX_ROWS:
        rules->max_rows = -1;
        break;
    case NULLS:
        rules->not_null.count = 0;
        break;
    case UNIQUE:
        rules->unique.count = 0;
        break;
    case EXPECTED:
        rules->expected_columns.count = 0;
        rules->only_expected_columns = false;
        break;
    case RANGE:
        rules->range_count = 0;
        break;
    case VALUES:
        rules->values_count = 0;
        break;
    case PATTERN:
        rules->patterns.count = 0;
        break;
    }
}

static void forget_inherited(struct validations *rules, const struct node *block)
{
    const struct node *level1 = node_find(block, "level1"), *level2 = node_find(block, "level2");
    for (const struct key *key = rule_keys; key->name; key++)
        if (node_find(block, key->name) || node_find(level1, key->name) ||
            node_find(level2, key->name))
            forget_rules(rules, (enum rule_key)key->variant);
}

void read_validations(const struct entry *entry)
{
    struct validations *rules = rules_of(entry);
    forget_inherited(rules, entry->value);
    read_section(entry);
    if (rules->max_rows >= 0 && rules->min_rows > rules->max_rows)
        node_refuse(entry->loader, entry->value, "min_rows is above max_rows");
}
