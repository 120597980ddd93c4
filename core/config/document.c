#include "core/config/document.h"

#include <sys/stat.h>
#include <yaml.h>

#include "core/base/file.h"

enum { MAX_FILE_BYTES = 16 << 20, MAX_EXPANDED_BYTES = 128 << 20, MAX_DEPTH = 32 };

struct anchor {
    struct node node;
    size_t bytes; /* what each use adds to the expanded size; 0 while the node is still open */
};

struct builder {
    struct loader *loader;
    const char *file;
    struct bytes source;
    yaml_parser_t parser;
    yaml_event_t event;
    struct interner anchor_names;
    struct anchor *anchors;
    size_t anchor_capacity;
};

static struct place event_place(const struct builder *builder)
{
    return (struct place){builder->file, builder->event.start_mark.line + 1};
}

static int refuse(struct builder *builder, const char *cause)
{
    mistake_add(builder->loader, event_place(builder), "%s", cause);
    return -1;
}

static const char *syntax_advice(const struct builder *builder)
{
    const yaml_parser_t *parser = &builder->parser;
    if (parser->error == YAML_READER_ERROR)
        return "; save the file as UTF-8";
    if (strstr(parser->problem, "escape"))
        return "; put text with backslashes in 'single quotes'";
    if (strstr(parser->problem, "cannot start any token") || strstr(parser->problem, "tab "))
        return "; indent with spaces, not tabs, and quote values that start with % or @";
    if (strstr(parser->problem, "mapping values"))
        return "; check the indentation, and that a plain space follows each key's colon";
    if (parser->context && strstr(parser->context, "alias"))
        return "; quote values that start with *";
    return "";
}

static int report_syntax(struct builder *builder)
{
    const yaml_parser_t *parser = &builder->parser;
    struct place place = {builder->file, parser->problem_mark.line + 1};
    if (parser->error == YAML_READER_ERROR)
        for (size_t i = 0; i < MIN(parser->problem_offset, builder->source.size); i++)
            place.line += builder->source.data[i] == '\n';
    const char *context = "";
    if (parser->context)
        context = arena_format(builder->loader->arena, " %s from line %zu", parser->context,
                               parser->context_mark.line + 1);
    mistake_add(builder->loader, place, "not valid YAML: %s%s%s", parser->problem, context,
                syntax_advice(builder));
    return -1;
}

static int advance(struct builder *builder)
{
    yaml_event_delete(&builder->event);
    return yaml_parser_parse(&builder->parser, &builder->event) ? 0 : report_syntax(builder);
}

static int spend(struct builder *builder, size_t bytes)
{
    builder->loader->yaml_bytes += bytes;
    if (builder->loader->yaml_bytes > MAX_EXPANDED_BYTES)
        return refuse(builder, "the config takes more than 128 MiB with its aliases expanded");
    return 0;
}

static int build_alias(struct builder *builder, struct node *node)
{
    struct bytes name = bytes_of((const char *)builder->event.data.alias.anchor);
    uint32_t number = interner_find(&builder->anchor_names, name);
    if (number == INTERNER_ABSENT || !builder->anchors[number].bytes) {
        mistake_add(builder->loader, event_place(builder),
                    "no finished anchor named %s stands above; quote values that start with *",
                    quoted_text(name).text);
        return -1;
    }
    *node = builder->anchors[number].node;
    return spend(builder, builder->anchors[number].bytes);
}

static int build_scalar(struct builder *builder, struct node *node)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL"};
    const yaml_event_t *event = &builder->event;
    size_t size = event->data.scalar.length;
    node->kind = NODE_SCALAR;
    node->text = arena_copy(builder->loader->arena, event->data.scalar.value, size);
    if (strlen(node->text) != size)
        return refuse(builder, "text may not hold a NUL character");
    if (event->data.scalar.tag && event->data.scalar.tag[0] == '!')
        return refuse(builder, "tags are not supported; quote values that start with !");
    for (size_t i = 0; i < COUNT_OF(nulls); i++)
        if (event->data.scalar.plain_implicit && strcmp(node->text, nulls[i]) == 0)
            node->kind = NODE_NULL;
    return spend(builder, size);
}

/* The items of a list or a map, while they are gathered. */
struct collection {
    struct buffer items, merged; /* of struct node */
    struct interner keys;
};

/* Returns false if the key is already there. */
static bool collection_add_entry(struct collection *map, const struct node *value)
{
    uint32_t count = map->keys.count;
    if (interner_add(&map->keys, bytes_of(value->key)) < count)
        return false;
    buffer_append(&map->items, value, sizeof *value);
    return true;
}

static void collection_merge(struct builder *builder, struct collection *map,
                             const struct node *value)
{
    bool many = value->kind == NODE_LIST;
    for (size_t i = 0; i < (many ? value->count : 1); i++) {
        const struct node *source = many ? &value->items[i] : value;
        if (source->kind == NODE_MAP)
            buffer_append(&map->merged, source->items, source->count * sizeof *source);
        else
            mistake_add(builder->loader, value->place, "<< takes a mapping, or a list of them");
    }
}

static int build_node(struct builder *builder, struct node *node, int depth);

static int build_entry(struct builder *builder, struct collection *map, int depth)
{
    struct node key, value;
    struct place place = event_place(builder);
    TRY(build_node(builder, &key, depth));
    if (!node_is_text(&key))
        return refuse(builder, "a key must be plain text");
    TRY(advance(builder));
    TRY(build_node(builder, &value, depth));
    value.key = key.text;
    value.place = place;
    if (strcmp(key.text, "<<") == 0) {
        collection_merge(builder, map, &value);
    } else if (!collection_add_entry(map, &value)) {
        const struct node *items = (const struct node *)map->items.data;
        mistake_add(builder->loader, place, "key %s is repeated; it is first on line %zu",
                    quoted_text(bytes_of(key.text)).text,
                    items[interner_find(&map->keys, bytes_of(key.text))].place.line);
    }
    return 0;
}

static int gather_items(struct builder *builder, struct collection *collection, bool is_map,
                        int depth)
{
    for (;;) {
        TRY(advance(builder));
        if (builder->event.type == (is_map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT))
            return 0;
        if (is_map) {
            TRY(build_entry(builder, collection, depth));
            continue;
        }
        struct node item;
        TRY(build_node(builder, &item, depth));
        buffer_append(&collection->items, &item, sizeof item);
    }
}

static int build_collection(struct builder *builder, struct node *node, int depth)
{
    if (depth == MAX_DEPTH)
        return refuse(builder, "lists and mappings nest more than 32 deep");
    node->kind = builder->event.type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
    struct collection collection = {0};
    int status = gather_items(builder, &collection, node->kind == NODE_MAP, depth + 1);
    /* Merged keys come last, since a mapping's own keys beat them. */
    for (size_t at = 0; at < collection.merged.size; at += sizeof *node)
        collection_add_entry(&collection, (const struct node *)(collection.merged.data + at));
    struct bytes items = buffer_bytes(&collection.items);
    node->count = items.size / sizeof *node;
    node->items = memcpy(arena_new(builder->loader->arena, node->count, sizeof *node), items.data,
                         items.size);
    buffer_release(&collection.items);
    buffer_release(&collection.merged);
    interner_release(&collection.keys);
    return status;
}

/* Returns the number of the anchor that the current event defines, or INTERNER_ABSENT. */
static uint32_t anchor_open(struct builder *builder)
{
    const yaml_event_t *event = &builder->event;
    const yaml_char_t *name = event->type == YAML_SCALAR_EVENT ? event->data.scalar.anchor
                              : event->type == YAML_MAPPING_START_EVENT
                                  ? event->data.mapping_start.anchor
                                  : event->data.sequence_start.anchor;
    if (!name)
        return INTERNER_ABSENT;
    uint32_t number = interner_add(&builder->anchor_names, bytes_of((const char *)name));
    builder->anchors = memory_grow(builder->anchors, &builder->anchor_capacity, number + 1,
                                   sizeof *builder->anchors);
    builder->anchors[number].bytes = 0;
    return number;
}

/* Builds the node that the current event starts, and stops at its last event. */
static int build_node(struct builder *builder, struct node *node, int depth)
{
    *node = (struct node){.place = event_place(builder), .text = ""};
    if (builder->event.type == YAML_ALIAS_EVENT)
        return build_alias(builder, node);
    uint32_t anchor = anchor_open(builder);
    size_t before = builder->loader->yaml_bytes;
    TRY(spend(builder, sizeof *node));
    TRY(builder->event.type == YAML_SCALAR_EVENT ? build_scalar(builder, node)
                                                 : build_collection(builder, node, depth));
    if (anchor != INTERNER_ABSENT)
        builder->anchors[anchor] = (struct anchor){*node, builder->loader->yaml_bytes - before};
    return 0;
}

static int build_root(struct builder *builder, struct node *root)
{
    *root = (struct node){.place = {builder->file, 1}, .text = ""};
    while (builder->event.type != YAML_STREAM_END_EVENT) {
        TRY(advance(builder));
        if (builder->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct node node;
        TRY(advance(builder));
        TRY(build_node(builder, &node, 0));
        if (node.kind != NODE_NULL && root->kind != NODE_NULL) {
            mistake_add(builder->loader, node.place,
                        "a second YAML document starts; remove the ---");
            return -1;
        }
        if (node.kind != NODE_NULL)
            *root = node;
    }
    return 0;
}

static const struct node *document_parse(struct loader *loader, const char *file,
                                         struct bytes source)
{
    struct builder builder = {.loader = loader, .file = file, .source = source};
    struct node *root = arena_new(loader->arena, 1, sizeof *root);
    yaml_parser_initialize(&builder.parser);
    yaml_parser_set_input_string(&builder.parser, (const unsigned char *)source.data, source.size);
    int status = build_root(&builder, root);
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    interner_release(&builder.anchor_names);
    free(builder.anchors);
    return status == 0 ? root : NULL;
}

static int source_load(const char *path, struct buffer *source, struct error *err)
{
    /* Opening a pipe or a terminal would wait for ever. */
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(err, ERROR_USAGE, "%s is not a file", path);
    return file_load(path, MAX_FILE_BYTES, source, err);
}

const struct node *document_load(struct loader *loader, const char *path,
                                 const struct place *named_at)
{
    const char *file =
        arena_format(loader->arena, "%s", path_within(path, loader->config->project_dir));
    const struct node *root = NULL;
    struct buffer source = {0};
    struct error err;
    if (source_load(path, &source, &err) == 0)
        root = document_parse(loader, file, buffer_bytes(&source));
    else
        mistake_add(loader, named_at ? *named_at : (struct place){file, 1}, "%s", err.message);
    buffer_release(&source);
    return root;
}

const struct node *node_find(const struct node *map, const char *key)
{
    for (size_t i = 0; map && map->kind == NODE_MAP && i < map->count; i++)
        if (strcmp(map->items[i].key, key) == 0)
            return &map->items[i];
    return NULL;
}
