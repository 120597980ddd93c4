/* Lays the command line over the project's config. */
#include "orchestrator/options.h"

static void append_sbatch_args(struct config *config, struct string_list more)
{
    struct string_list *args = &config->settings.sbatch_args;
    const char **items = arena_new(&config->arena, args->count + more.count, sizeof *items);
    for (size_t i = 0; i < args->count + more.count; i++)
        items[i] = i < args->count ? args->items[i] : more.items[i - args->count];
    *args = (struct string_list){items, args->count + more.count};
}

static int apply_settings(struct config *config, const struct options *options, struct error *err)
{
    struct settings *settings = &config->settings;
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        size_t end = option_table[id].setting_end;
        if (end && option_given(options, id))
            ((struct setting *)((char *)settings + end))[-1] =
                (struct setting){ORIGIN_FLAG, option_text(options, id), options->numbers[id]};
    }
    if (option_given(options, OPTION_WITH_SPARK)) {
        if (option_number(options, OPTION_ENGINE, ENGINE_MPI) != ENGINE_MPI)
            return error_set(err, ERROR_USAGE,
                             "--with-spark selects the MPI engine, but --engine is local");
        settings->engine = (struct setting){ORIGIN_FLAG, "mpi", ENGINE_MPI};
    }
    append_sbatch_args(config, options->values[OPTION_SLURM_ARG]);
    return settings_choose_memory(settings, err);
}

/* Keeps the config's order, since a table may read the output of one above it. */
static int keep_tables(struct config *config, struct string_list names, struct error *err)
{
    bool *wanted = arena_new(&config->arena, config->table_count, sizeof *wanted);
    for (size_t i = 0; i < names.count; i++) {
        const struct table_config *table = config_find_table(config, names.items[i], err);
        if (!table)
            return -1;
        wanted[table - config->tables] = true;
    }
    size_t kept = 0;
    for (size_t i = 0; i < config->table_count; i++)
        if (wanted[i] || names.count == 0)
            config->tables[kept++] = config->tables[i];
    config->table_count = kept;
    return 0;
}

struct config *options_load_config(const struct options *options, enum config_need need,
                                   struct error *err)
{
    struct config *config = config_load(option_text(options, OPTION_CONFIG), need, err);
    if (config && apply_settings(config, options, err) == 0 &&
        (need != NEED_TABLES || keep_tables(config, options->values[OPTION_TABLE], err) == 0))
        return config;
    config_destroy(config);
    return NULL;
}
