/* The keys that name the user's own code: preprocess and transformation. */
#include "core/base/file.h"
#include "core/config/draft.h"
#include "core/config/paths.h"

#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

enum { MAX_PROGRAM_BYTES = 1 << 30 };

/* Archives are known by their names, so asking to unzip them changes nothing. A bare name that the
 * project has no file for is left to PATH, on whichever node runs it. */
static void read_action(const struct entry *entry)
{
    struct table_config *table = &((struct draft *)entry->target)->table;
    struct loader *loader = entry->loader;
    if (strcmp(entry->value->text, "unzip") == 0)
        return;
    read_glob(entry);
    if (!table->preprocess)
        return;
    const char *path = path_absolute(loader->arena, loader->config->project_dir, table->preprocess);
    table->origin = hash_bytes(bytes_of(table->preprocess));
    if (!strchr(table->preprocess, '/') && access(path, F_OK) < 0)
        return;
    table->preprocess = path;
    struct buffer program = {0};
    struct error err;
    if (file_load(path, MAX_PROGRAM_BYTES, &program, &err) < 0)
        node_refuse(loader, entry->value, "%s", err.message);
    else if (access(path, X_OK) < 0)
        node_refuse(loader, entry->value, "%s is not executable: give it a #! line and chmod +x",
                    path);
    table->origin = hash_bytes(buffer_bytes(&program));
    buffer_release(&program);
}

const struct key preprocess_keys[] = {{"action", read_action, TABLE(preprocess)}, {0}};

static void read_script(const struct entry *entry)
{
    struct transformation *transformation = &((struct draft *)entry->target)->table.transformation;
    struct entry path = *entry;
    path.field = &transformation->script;
    read_path(&path);
    const char *script = transformation->script;
    if (!script)
        return;
    transformation->is_python = fnmatch("*.py", script, FNM_CASEFOLD) == 0;
    if (!transformation->is_python && fnmatch("*.sql", script, FNM_CASEFOLD) != 0)
        node_expected(entry->loader, entry->value, "a .sql or a .py file");
    else if (access(script, R_OK) < 0)
        node_refuse(entry->loader, entry->value, "cannot read %s: %s", script, strerror(errno));
}

const struct choice transformation_scopes[] = {{"table", .number = PER_TABLE},
                                               {"partition", .number = PER_PARTITION},
                                               {"batch", .number = PER_BATCH},
                                               {0}};

const struct key transformation_keys[] = {
    {"script", read_script, TABLE(transformation.script)},
    {"per", read_choice, TABLE(transformation.per), .choices = transformation_scopes},
    {0},
};

void read_transformation(const struct entry *entry)
{
    if (entry->value->kind != NODE_MAP) {
        read_script(entry);
        return;
    }
    read_section(entry);
    if (!node_find(entry->value, "script"))
        node_refuse(entry->loader, entry->value, "it needs a \"script\"");
}

void draft_settle_transformation(struct loader *loader, const struct node *map, struct draft *draft)
{
    struct table_config *table = &draft->table;
    const struct node *given = node_find(map, "transformation"), *per = node_find(map, "per");
    if (!given && per)
        mistake_add(loader, per->place, "per is only for a table that has a transformation");
    if (!given || !table->transformation.script)
        return;
    /* The result takes the curated layer, and what it is made from is kept. */
    table->curated_only = false;
    if (!table->transformation.is_python && table->output.format == OUTPUT_HDF5)
        mistake_add(loader, given->place,
                    "transformation: the SQL engine cannot read HDF5; store the table with format: "
                    "parquet, or write the transformation in Python");
}
