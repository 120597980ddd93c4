/* Tables of keys, and readers for their values. A key's row says how its value is read and where
 * in a target struct it goes, so adding a key takes a field and a row. */
#pragma once

#include "core/config/document.h"

struct key;

/* One value on its way into a target. */
struct entry {
    struct loader *loader;
    const struct key *key;
    const struct node *value;
    void *target; /* the whole struct */
    void *field;  /* the key's part of it */
};

struct choice {
    const char *word; /* NULL ends the list */
    int number;
    const char *refusal; /* for a word that is known and not supported */
};

struct key {
    const char *name; /* NULL ends the table, which goes on at `keys` if that is set */
    void (*read)(const struct entry *entry);
    size_t offset, size; /* of the field. A null value gives a field its default back */
    const char *alias;
    double min, max;              /* for read_integer and read_mebibytes */
    const struct choice *choices; /* for read_choice */
    const struct key *keys;       /* for sections */
    int variant;                  /* for a reader that serves several keys */
};

#define FIELD_OF(type, member) .offset = offsetof(type, member), .size = sizeof(((type *)0)->member)

/* Reads each entry of `map`, where null counts as empty, and reports unknown keys. */
void keys_read(struct loader *loader, const struct key *keys, const struct node *map, void *target,
               const void *defaults);
/* Finds a key by its name or alias. */
const struct key *key_find(const struct key *keys, const char *name);

void read_text(const struct entry *entry);
/* Expands $VAR and ~, and makes the path absolute. */
void read_path(const struct entry *entry);
/* Only expands. */
void read_glob(const struct entry *entry);
void read_boolean(const struct entry *entry);
/* Into an integer or an enum of any size. */
void read_integer(const struct entry *entry);
void read_choice(const struct entry *entry);
/* Into a uint64_t count of bytes. */
void read_mebibytes(const struct entry *entry);
/* A list of texts, or one text. */
void read_list(const struct entry *entry);
/* As read_list, but adds to what the field holds. */
void read_more(const struct entry *entry);
/* A mapping of texts to texts. */
void read_map(const struct entry *entry);
/* Leaves the value to code that finds it with node_find. */
void read_later(const struct entry *entry);

/* Parts of readers. Each adds a mistake when the value is of another kind. */

/* Adds "KEY: ...". */
void node_refuse(struct loader *loader, const struct node *value, const char *format, ...)
    PRINTF_LIKE(3);
/* Adds "KEY: expected WHAT, not ...". */
void node_expected(struct loader *loader, const struct node *value, const char *what);
/* NULL after a mistake. */
const char *node_text(struct loader *loader, const struct node *value);
struct string_list node_list(struct loader *loader, const struct node *value);
bool node_is_map(struct loader *loader, const struct node *value);
/* Adds no mistake. */
bool text_to_number(const char *text, double *number);

/* A new array in the loader's arena with room for `extra` more items. */
void *array_extend(struct loader *loader, const void *items, size_t count, size_t extra,
                   size_t size);
/* Adds the name to `seen`, and a mistake if it is blank or matches one there, as columns match. */
void name_claim(struct loader *loader, struct interner *seen, const char *name, struct place place);
