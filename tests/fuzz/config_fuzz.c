/* Loads the input as a project's config. What loads must survive the trip to a worker. */
#include <stdio.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/config/config.h"

static char folder[] = "/tmp/fairway-config-fuzz-XXXXXX";
static char path[sizeof folder + sizeof "/fairway.yaml"];

static void folder_drop(void)
{
    unlink(path);
    rmdir(folder);
}

static void folder_make(void)
{
    if (!mkdtemp(folder))
        abort();
    snprintf(path, sizeof path, "%s/fairway.yaml", folder);
    unsetenv("FAIRWAY_SITE_CONFIG");
    atexit(folder_drop);
}

static void check_round_trip(const struct table_config *table)
{
    struct buffer sent = {0}, again = {0};
    struct arena arena = {0};
    table_config_put(&sent, table);
    struct wire in = wire_open(buffer_bytes(&sent));
    table_config_put(&again, table_config_get(&in, &arena));
    if (in.broken || !table->name || !table->path || strchr(table->name, '/') ||
        !bytes_equal(buffer_bytes(&sent), buffer_bytes(&again)))
        abort();
    arena_release(&arena);
    buffer_release(&sent);
    buffer_release(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    if (!*path)
        folder_make();
    if (file_replace(path, (struct bytes){(const char *)data, size}, false, &err) < 0)
        abort();
    struct config *config = config_load(path, NEED_TABLES, &err);
    if (!config && err.kind != ERROR_USAGE)
        abort();
    for (size_t i = 0; config && i < config->table_count; i++)
        check_round_trip(&config->tables[i]);
    config_destroy(config);
    return 0;
}
