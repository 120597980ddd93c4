/* All that stands below a folder, found and changed on several threads. No link is followed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/base/memory.h"

/* What tells one version of a file from another without reading it. */
struct stamp {
    uint64_t size;
    int64_t modified_ns;
};

static inline bool stamp_equal(struct stamp a, struct stamp b)
{
    return a.size == b.size && a.modified_ns == b.modified_ns;
}

struct tree_entry {
    const char *path; /* below the root */
    struct stamp stamp;
    enum { ENTRY_GONE, ENTRY_FOLDER, ENTRY_REGULAR, ENTRY_OTHER } kind;
};

struct tree {
    const char *root;
    struct tree_entry *files; /* all but folders, in order of path */
    size_t file_count;
    struct tree_entry *folders; /* parents first, from the root, "". None if the root is missing */
    size_t folder_count;
    struct arena arena;
};

/* Borrows `root`. Release the tree whether or not this fails. */
int tree_scan(struct tree *tree, const char *root, struct error *err) MUST_CHECK;
void tree_release(struct tree *tree);

/* NULL if there is no such file. */
const struct tree_entry *tree_find(const struct tree *tree, const char *path);

/* Removes the files for which `is_doomed` holds, then the folders below the root that are empty. */
int tree_prune(const struct tree *tree,
               bool (*is_doomed)(const void *arg, const struct tree_entry *), const void *arg,
               struct error *err) MUST_CHECK;
/* As folder_remove, for a folder that may hold very many files. */
int tree_remove(const char *root, struct error *err) MUST_CHECK;
