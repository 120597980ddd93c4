#include "core/config/keys.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "core/base/suggest.h"
#include "core/config/paths.h"

/* The row at `key`, or the first one of the table that it leads on to. */
static const struct key *key_settle(const struct key *key)
{
    while (key && !key->name)
        key = key->keys;
    return key;
}

const struct key *key_find(const struct key *keys, const char *name)
{
    for (const struct key *key = key_settle(keys); key; key = key_settle(key + 1))
        if (strcmp(key->name, name) == 0 || (key->alias && strcmp(key->alias, name) == 0))
            return key;
    return NULL;
}

static void report_unknown(struct loader *loader, const struct key *keys, const struct node *value)
{
    struct suggestion suggestion = {.typed = value->key};
    const char *section = NULL;
    for (const struct key *key = key_settle(keys); key; key = key_settle(key + 1)) {
        suggestion_offer(&suggestion, key->name);
        if (key->alias)
            suggestion_offer(&suggestion, key->alias);
        if (!section && key_find(key->keys, value->key))
            section = key->name;
    }
    struct short_text name = quoted_text(bytes_of(value->key));
    if (section)
        mistake_add(loader, value->place, "unknown key %s here; it belongs under \"%s\"", name.text,
                    section);
    else
        mistake_add(loader, value->place, "unknown key %s; %s \"%s\"%s", name.text,
                    suggestion_is_close(&suggestion) ? "did you mean" : "the nearest known key is",
                    suggestion.nearest, suggestion_is_close(&suggestion) ? "?" : "");
}

void keys_read(struct loader *loader, const struct key *keys, const struct node *map, void *target,
               const void *defaults)
{
    if (!node_is_map(loader, map))
        return;
    for (const struct node *value = map->items; value && value < map->items + map->count; value++) {
        const struct key *key = key_find(keys, value->key);
        if (!key) {
            /* As in Compose files, x- keys are places to define anchors. */
            if (strncmp(value->key, "x-", 2) != 0)
                report_unknown(loader, keys, value);
            continue;
        }
        if (strcmp(key->name, value->key) != 0 && node_find(map, key->name))
            node_refuse(loader, value, "this means %s, which is given too", key->name);
        void *field = (char *)target + key->offset;
        if (value->kind == NODE_NULL && key->size)
            memcpy(field, (const char *)defaults + key->offset, key->size);
        else
            key->read(&(struct entry){loader, key, value, target, field});
    }
}

void node_refuse(struct loader *loader, const struct node *value, const char *format, ...)
{
    char cause[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    mistake_add(loader, value->place, "%s%s%s", value->key ? value->key : "",
                value->key ? ": " : "", cause);
}

void node_expected(struct loader *loader, const struct node *value, const char *what)
{
    struct short_text text = quoted_text(bytes_of(value->text));
    const char *const found[] = {[NODE_NULL] = "nothing",
                                 [NODE_SCALAR] = text.text,
                                 [NODE_LIST] = "a list",
                                 [NODE_MAP] = "a mapping"};
    node_refuse(loader, value, "expected %s, not %s", what, found[value->kind]);
}

const char *node_text(struct loader *loader, const struct node *value)
{
    if (value->kind == NODE_SCALAR)
        return value->text;
    node_expected(loader, value, "one value");
    return NULL;
}

struct string_list node_list(struct loader *loader, const struct node *value)
{
    bool many = value->kind == NODE_LIST;
    size_t count = many ? value->count : value->kind != NODE_NULL;
    struct string_list list = {arena_new(loader->arena, count, sizeof *list.items), 0};
    for (size_t i = 0; i < count; i++) {
        /* Among texts, such as null_values, the word NULL is a text like any other. */
        const struct node *item = many ? &value->items[i] : value;
        if (node_is_text(item))
            list.items[list.count++] = item->text;
        else
            node_expected(loader, item, many ? "a plain value in the list" : "a list");
    }
    return list;
}

bool node_is_map(struct loader *loader, const struct node *value)
{
    if (value->kind == NODE_MAP || value->kind == NODE_NULL)
        return true;
    node_expected(loader, value, "a mapping of keys to values");
    return false;
}

bool text_to_number(const char *text, double *number)
{
    char digits[64], *end;
    size_t size = 0;
    for (; *text; text++) {
        if (!strchr("0123456789+-.eE_", *text) || size == sizeof digits - 1)
            return false;
        if (*text != '_')
            digits[size++] = *text;
    }
    digits[size] = '\0';
    *number = strtod(digits, &end);
    return size > 0 && !*end;
}

void *array_extend(struct loader *loader, const void *items, size_t count, size_t extra,
                   size_t size)
{
    void *longer = arena_new(loader->arena, count + extra, size);
    return count ? memcpy(longer, items, count * size) : longer;
}

void name_claim(struct loader *loader, struct interner *seen, const char *name, struct place place)
{
    struct buffer folded = {0};
    name_fold(bytes_of(name), &folded);
    uint32_t count = seen->count;
    if (folded.size == 0)
        mistake_add(loader, place, "a name is empty");
    else if (interner_add(seen, buffer_bytes(&folded)) < count)
        mistake_add(loader, place, "the name %s is used twice (letter case does not count)",
                    quoted_text(bytes_of(name)).text);
    buffer_release(&folded);
}

void read_text(const struct entry *entry)
{
    *(const char **)entry->field = node_text(entry->loader, entry->value);
}

void read_glob(const struct entry *entry)
{
    const char *text = node_text(entry->loader, entry->value);
    struct error err;
    if (text && !(text = path_expand(entry->loader->arena, text, &err)))
        node_refuse(entry->loader, entry->value, "%s", err.message);
    *(const char **)entry->field = text;
}

void read_path(const struct entry *entry)
{
    const char **path = entry->field;
    read_glob(entry);
    if (*path)
        *path = path_absolute(entry->loader->arena, entry->loader->config->project_dir, *path);
}

void read_boolean(const struct entry *entry)
{
    struct setting setting = {0};
    struct error err;
    if (setting_parse(&setting, SETTING_SWITCH, entry->value->text, ORIGIN_CONFIG, &err) < 0)
        node_expected(entry->loader, entry->value, "true or false");
    else
        *(bool *)entry->field = setting.number;
}

static void store_integer(const struct entry *entry, uint64_t number)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the low bytes must come first");
    memcpy(entry->field, &number, entry->key->size);
}

static bool take_number(const struct entry *entry, bool whole, double *number)
{
    const struct key *key = entry->key;
    if (text_to_number(entry->value->text, number) && *number >= key->min && *number <= key->max &&
        (!whole || *number == floor(*number)))
        return true;
    node_expected(entry->loader, entry->value,
                  arena_format(entry->loader->arena, "a %snumber from %.10g to %.10g",
                               whole ? "whole " : "", key->min, key->max));
    return false;
}

void read_integer(const struct entry *entry)
{
    double number;
    if (take_number(entry, true, &number))
        store_integer(entry, (uint64_t)number);
}

void read_mebibytes(const struct entry *entry)
{
    double number;
    if (take_number(entry, false, &number))
        store_integer(entry, (uint64_t)ceil(ldexp(number, 20)));
}

void read_choice(const struct entry *entry)
{
    struct buffer words = {0};
    const struct choice *choice = entry->key->choices;
    for (; choice->word && strcasecmp(choice->word, entry->value->text) != 0; choice++)
        if (!choice->refusal)
            buffer_format(&words, "%s%s", words.size ? ", " : "one of ", choice->word);
    if (!choice->word)
        node_expected(entry->loader, entry->value, buffer_string(&words));
    else if (choice->refusal)
        node_refuse(entry->loader, entry->value, "%s is not supported; %s", choice->word,
                    choice->refusal);
    else
        store_integer(entry, (uint64_t)choice->number);
    buffer_release(&words);
}

void read_list(const struct entry *entry)
{
    *(struct string_list *)entry->field = node_list(entry->loader, entry->value);
}

void read_more(const struct entry *entry)
{
    struct string_list *list = entry->field, more = node_list(entry->loader, entry->value);
    list->items =
        array_extend(entry->loader, list->items, list->count, more.count, sizeof *list->items);
    for (size_t i = 0; i < more.count; i++)
        list->items[list->count++] = more.items[i];
}

void read_map(const struct entry *entry)
{
    const struct node *map = entry->value;
    if (!node_is_map(entry->loader, map))
        return;
    struct string_pair *pairs = arena_new(entry->loader->arena, map->count, sizeof *pairs);
    struct interner seen = {0};
    size_t count = 0;
    for (size_t i = 0; i < map->count; i++) {
        name_claim(entry->loader, &seen, map->items[i].key, map->items[i].place);
        const char *text = node_text(entry->loader, &map->items[i]);
        if (text)
            pairs[count++] = (struct string_pair){map->items[i].key, text};
    }
    interner_release(&seen);
    *(struct string_map *)entry->field = (struct string_map){pairs, count};
}

void read_later(const struct entry *entry)
{
    (void)entry;
}
