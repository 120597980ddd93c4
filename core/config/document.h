/* A YAML file as a tree that knows its lines, with aliases and merge keys resolved. */
#pragma once

#include "core/config/loader.h"

enum node_kind { NODE_NULL, NODE_SCALAR, NODE_LIST, NODE_MAP };

struct node {
    enum node_kind kind;
    struct place place;
    const char *text;   /* of a scalar, or of a null as it was spelled; else "" */
    struct node *items; /* of a list, or the values of a map */
    size_t count;
    const char *key; /* of a map's value, whose place is then that of the key */
};

/* The tree lives in the loader's arena. Returns NULL, and adds a mistake, if the file cannot be
 * read or is not YAML. `named_at` is where the config names the file, or NULL. */
const struct node *document_load(struct loader *loader, const char *path,
                                 const struct place *named_at);

/* The value of a key, or NULL. Accepts NULL and nodes that are not maps. */
const struct node *node_find(const struct node *map, const char *key);

static inline bool node_is_text(const struct node *node)
{
    return node->kind == NODE_SCALAR || node->kind == NODE_NULL;
}
