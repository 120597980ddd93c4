#include "orchestrator/options.h"

#include "core/base/suggest.h"

static bool name_is(const char *name, const char *typed)
{
    return name && strcmp(name, typed) == 0;
}

static enum option_id option_find(const enum option_id *accepted, const char *name,
                                  struct error *err)
{
    if (name_is(option_table[OPTION_HELP].name, name) ||
        name_is(option_table[OPTION_HELP].alias, name))
        return OPTION_HELP;
    struct suggestion suggestion = {.typed = name};
    for (; accepted && *accepted != OPTION_END; accepted++) {
        const struct option_spec *spec = &option_table[*accepted];
        if (name_is(spec->name, name) || name_is(spec->alias, name))
            return *accepted;
        suggestion_offer(&suggestion, spec->name);
        if (spec->alias && spec->alias[1])
            suggestion_offer(&suggestion, spec->alias);
    }
    error_set(err, ERROR_USAGE, "unknown option %s%s", strlen(name) == 1 ? "-" : "--", name);
    if (suggestion_is_close(&suggestion))
        error_hint(err, "did you mean --%s?", suggestion.nearest);
    return OPTION_END;
}

static void list_append(struct options *options, struct string_list *list, const char *item,
                        size_t capacity)
{
    if (!list->items)
        list->items = arena_new(&options->arena, capacity, sizeof *list->items);
    list->items[list->count++] = item;
}

/* Takes the option at words.items[*at], and moves past its value if that is the next word. */
static int option_take(struct options *options, const enum option_id *accepted,
                       struct string_list words, size_t *at, struct error *err)
{
    const char *word = words.items[*at];
    const char *start = word + (word[1] == '-' ? 2 : 1);
    const char *end = strchrnul(start, '=');
    enum option_id id = option_find(accepted, arena_copy(&options->arena, start, end - start), err);
    if (id == OPTION_END)
        return -1;

    const struct option_spec *spec = &option_table[id];
    struct bytes typed = {word, end - word};
    const char *value = *end ? end + 1 : end;
    if (!spec->value && *end)
        return error_set(err, ERROR_USAGE, "%.*s takes no value", BYTES_ARG(typed));
    if (spec->value && !*end) {
        if (++*at == words.count)
            return error_set(err, ERROR_USAGE, "%s needs a value: %s", word, spec->value);
        value = words.items[*at];
    }
    struct setting setting = {0};
    if (spec->checked && setting_parse(&setting, spec->kind, value, ORIGIN_FLAG, err) < 0)
        return error_prefix(err, "%.*s", BYTES_ARG(typed));
    options->numbers[id] = setting.number;
    list_append(options, &options->values[id], value, words.count);
    return 0;
}

/* No option has a space in its name, but SQL may start with a comment. */
static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] && strcspn(word, " \t\n") >= strcspn(word, "=");
}

int options_parse(struct options *options, const enum option_id *accepted, struct string_list words,
                  struct error *err)
{
    *options = (struct options){0};
    bool only_operands = false;
    for (size_t at = 0; at < words.count; at++) {
        const char *word = words.items[at];
        if (only_operands || !is_option(word))
            list_append(options, &options->operands, word, words.count);
        else if (strcmp(word, "--") == 0)
            only_operands = true;
        else
            TRY(option_take(options, accepted, words, &at, err));
    }
    return 0;
}

void options_release(struct options *options)
{
    arena_release(&options->arena);
}
