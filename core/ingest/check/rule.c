#include "core/ingest/check/rule.h"

#include "core/base/suggest.h"
#include "core/ingest/check/key.h"
#include "core/ingest/check/range.h"

struct rule_list rule_list_of(const struct validations *validations)
{
    struct rule_list rules = {0};
    rules.items = memory_new(validations->not_null.count + validations->range_count +
                                 validations->values_count + validations->patterns.count +
                                 validations->unique.count,
                             sizeof *rules.items);
    for (size_t i = 0; i < validations->not_null.count; i++)
        rules.items[rules.count++] =
            (struct rule){RULE_NULLS, .column = validations->not_null.items[i]};
    for (size_t i = 0; i < validations->range_count; i++)
        rules.items[rules.count++] = (struct rule){RULE_RANGE, validations->ranges[i].column,
                                                   .range = &validations->ranges[i]};
    for (size_t i = 0; i < validations->values_count; i++)
        rules.items[rules.count++] = (struct rule){RULE_VALUES, validations->values[i].column,
                                                   .values = validations->values[i].values};
    for (size_t i = 0; i < validations->patterns.count; i++)
        rules.items[rules.count++] =
            (struct rule){RULE_PATTERN, validations->patterns.items[i].key,
                          .expression = validations->patterns.items[i].value};
    for (size_t i = 0; i < validations->unique.count; i++)
        rules.items[rules.count++] =
            (struct rule){RULE_UNIQUE, .column = validations->unique.items[i]};
    return rules;
}

void rule_list_release(struct rule_list *rules)
{
    for (size_t i = 0; i < rules->count; i++) {
        interner_release(&rules->items[i].allowed);
        pattern_destroy(rules->items[i].pattern);
        buffer_release(&rules->items[i].scratch);
    }
    free(rules->items);
}

const char *rule_name(const struct rule *rule)
{
    static const char *const names[] = {
        [RULE_NULLS] = "check_nulls",   [RULE_RANGE] = "check_range",
        [RULE_VALUES] = "check_values", [RULE_PATTERN] = "check_pattern",
        [RULE_UNIQUE] = "check_unique",
    };
    return names[rule->kind];
}

/* A listed value that the type cannot hold is left out, since no row can equal it. */
static void bind_values(struct rule *rule)
{
    for (size_t i = 0; i < rule->values.count; i++) {
        struct bytes text = bytes_of(rule->values.items[i]);
        union scalar value;
        if (type_is_text(rule->type))
            interner_add(&rule->allowed, text);
        else if (scalar_parse(text, rule->type, &value))
            interner_add(&rule->allowed, key_of_scalar(&value, rule->type.id));
    }
}

static int report_missing(const char *column, struct schema schema, struct error *err)
{
    struct suggestion suggestion = {.typed = column};
    for (size_t i = 0; i < schema.count; i++)
        suggestion_offer(&suggestion, schema.fields[i].name);
    struct short_text name = quoted_text(bytes_of(column));
    if (!suggestion_is_close(&suggestion))
        return error_set(err, ERROR_DATA, "there is no column %s", name.text);
    return error_set(err, ERROR_DATA, "there is no column %s; did you mean %s?", name.text,
                     quoted_text(bytes_of(suggestion.nearest)).text);
}

int rule_bind(struct rule *rule, struct schema schema, struct error *err)
{
    rule->position = schema_find(schema, rule->column);
    if (rule->position < 0)
        return report_missing(rule->column, schema, err);
    rule->type = schema.fields[rule->position].type;
    if (rule->kind == RULE_RANGE)
        return range_bind(rule, err);
    if (rule->kind == RULE_VALUES)
        bind_values(rule);
    if (rule->kind == RULE_PATTERN &&
        !(rule->pattern = pattern_create(rule->expression, true, err)))
        return -1;
    return 0;
}

static size_t find_nulls(const uint8_t *valid, size_t count, uint32_t *offenders)
{
    size_t found = 0;
    for (const uint8_t *null = valid; (null = memchr(null, 0, count - (size_t)(null - valid)));
         null++)
        offenders[found++] = (uint32_t)(null - valid);
    return found;
}

/* Returns 1 if the text passes and 0 if it does not. */
static int test_text(struct rule *rule, struct bytes text, struct error *err)
{
    if (rule->kind == RULE_VALUES)
        return interner_find(&rule->allowed, text) != INTERNER_ABSENT;
    if (rule->kind == RULE_RANGE)
        return range_holds_text(rule, text);
    int result = pattern_match(rule->pattern, text, err);
    if (result < 0) {
        error_prefix(err, "check_pattern for column \"%s\" cannot be run on %s", rule->column,
                     quoted_text(text).text);
        error_hint(err, "simplify the expression: nested repeats such as (a+)+ take very long");
    }
    return result;
}

static ssize_t apply_to_texts(struct rule *rule, const struct column *column, size_t first,
                              size_t count, uint32_t *offenders, struct error *err)
{
    /* Each code is tested once per call; codes may stand for other strings in the next. */
    enum { FAILS, PASSES, UNTESTED, MAX_CODES_PER_ROW = 8 };
    size_t remembered = MIN(column->texts.count, count * MAX_CODES_PER_ROW), found = 0;
    char *outcomes = memset(buffer_reserve(&rule->scratch, remembered), UNTESTED, remembered);
    const uint32_t *codes = (const uint32_t *)column->values + first;
    for (uint32_t i = 0; i < count; i++) {
        if (!column->valid[first + i])
            continue;
        uint32_t code = codes[i];
        int outcome = code < remembered ? outcomes[code] : UNTESTED;
        if (outcome == UNTESTED) {
            TRY(outcome = test_text(rule, texts_at(&column->texts, code), err));
            if (code < remembered)
                outcomes[code] = (char)outcome;
        }
        if (outcome == FAILS)
            offenders[found++] = i;
    }
    return (ssize_t)found;
}

static ssize_t apply_to_scalars(struct rule *rule, const struct column *column, size_t first,
                                size_t count, uint32_t *offenders, struct error *err)
{
    size_t width = type_width(column->type), found = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!column->valid[first + i])
            continue;
        union scalar room;
        struct bytes subject = key_of_row(column, width, first + i, &room);
        if (rule->kind == RULE_PATTERN) {
            rule->scratch.size = 0;
            column_format(column, first + i, &rule->scratch);
            subject = buffer_bytes(&rule->scratch);
        }
        int passes = test_text(rule, subject, err);
        TRY(passes);
        if (!passes)
            offenders[found++] = i;
    }
    return (ssize_t)found;
}

ssize_t rule_apply(struct rule *rule, const struct column *column, size_t first, size_t count,
                   uint32_t *offenders, struct error *err)
{
    if (rule->kind == RULE_NULLS)
        return (ssize_t)find_nulls(column->valid + first, count, offenders);
    if (type_is_text(column->type))
        return apply_to_texts(rule, column, first, count, offenders, err);
    if (rule->kind == RULE_RANGE)
        return (ssize_t)range_apply(rule, column, first, count, offenders);
    return apply_to_scalars(rule, column, first, count, offenders, err);
}
