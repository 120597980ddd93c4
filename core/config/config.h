/* A project: its config, the site's, and the files that they refer to, read and checked. */
#pragma once

#include "core/config/settings.h"

struct config {
    const char *path;         /* of the config file, absolute; NULL when there is none */
    const char *project_dir;  /* absolute; the current folder when there is no config file */
    const char *site_path;    /* of the site's config; NULL when there is none */
    const char *dataset_name; /* by default the project folder's name */
    const char *temp_dir;     /* the tables' temp_dir, for jobs that have no table */
    struct settings settings;
    struct table_config *tables;
    size_t table_count;
    struct string_list idle_keys; /* keys that are accepted and have no effect, each once */
    struct arena arena;           /* holds all of the above */
};

/* How much of a project a command needs. */
enum config_need {
    NEED_FOLDER,   /* only path and project_dir. No file is read, so a broken one does no harm */
    NEED_SETTINGS, /* all but the tables; there need not be a config file */
    NEED_TABLES,   /* everything, and at least one table */
};

/* Reads `path`, or if that is NULL the config found from the current folder. Fails with one
 * ERROR_USAGE that lists every mistake, each with its file and line. */
struct config *config_load(const char *path, enum config_need need, struct error *err);
void config_destroy(struct config *config);

/* Fails with ERROR_USAGE and the nearest name. */
const struct table_config *config_find_table(const struct config *config, const char *name,
                                             struct error *err);
