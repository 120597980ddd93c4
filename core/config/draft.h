/* A table while its keys are read. The config's top level fills one draft, and each table starts
 * from a copy of it, so a table's own keys replace those one by one. */
#pragma once

#include "core/config/keys.h"

struct draft {
    struct table_config table;
    const char *storage_root;
    const char *archives;
    const struct node *compression; /* NULL: the format's default */
    bool salting;
    uint64_t target_rows;
};

#define DRAFT(member) FIELD_OF(struct draft, member)
#define TABLE(member) DRAFT(table.member)

/* Past this, a double no longer holds every whole number with room to spare. */
#define MAX_COUNT 1e15

struct draft draft_defaults(void);
/* Reads `map` by `keys` into a draft. */
void draft_read(struct loader *loader, const struct key *keys, const struct node *map,
                struct draft *draft);
/* Reads the key's own keys into the same draft. */
void read_section(const struct entry *entry);

/* storage_keys.c: what a table inherits, then the keys that have no effect. */
extern const struct key inherited_keys[], idle_keys[];
/* Gives the folders that were not named their defaults. */
void draft_settle_folders(struct loader *loader, struct draft *draft);
/* Settles the codec and salting, which depend on more than one key. */
void draft_settle_output(struct loader *loader, struct draft *draft);

/* settings_keys.c. These fill the config's settings, and not the draft. */
extern const struct key slurm_keys[];
void read_engine(const struct entry *entry);
void read_slurm(const struct entry *entry);
/* Reads the site's config or spark.yaml, where the keys of slurm: may stand at the top level. */
void settings_file_read(struct loader *loader, const char *path);

/* service_keys.c */
void read_service_levels(const struct entry *entry);

/* validation_keys.c */
extern const struct key validation_keys[];
void read_validations(const struct entry *entry);

/* column_keys.c. Each takes a mapping, or the path of a file that holds one. */
void read_schema(const struct entry *entry);
void read_fixed_spec(const struct entry *entry);

/* read_option_keys.c */
extern const struct key read_option_keys[];
void read_read_options(const struct entry *entry);

/* script_keys.c: the user's own code. */
extern const struct key preprocess_keys[], transformation_keys[];
extern const struct choice transformation_scopes[];
void read_transformation(const struct entry *entry);
void draft_settle_transformation(struct loader *loader, const struct node *map,
                                 struct draft *draft);

/* table_keys.c */
struct table_config table_read(struct loader *loader, const struct node *map,
                               const struct draft *inherited);

/* overlap.c: adds a mistake wherever a run could overwrite what it must not.
 * The config's tables were read from the items of `list`. */
void tables_check_overlap(struct loader *loader, const struct node *list);
