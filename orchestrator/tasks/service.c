#include "orchestrator/tasks/service.h"

#include <strings.h>

#include "slurm/allocation.h"
#include "slurm/sizing.h"

#define AS_MANY_AS_ALLOWED SIZE_MAX

static int parallel_parse(const struct options *options, size_t *wanted, struct error *err)
{
    const char *text = option_text(options, OPTION_PARALLEL);
    struct setting setting = {0};
    if (!text)
        *wanted = option_number(options, OPTION_WORKERS, AS_MANY_AS_ALLOWED);
    else if (strcasecmp(text, "none") == 0)
        *wanted = 1;
    else if (setting_parse(&setting, SETTING_COUNT, text, ORIGIN_FLAG, err) == 0)
        *wanted = MAX(setting.number, 1);
    else if (setting_parse(&setting, SETTING_SWITCH, text, ORIGIN_FLAG, err) == 0)
        *wanted = setting.number ? AS_MANY_AS_ALLOWED : 1;
    else
        return error_set(err, ERROR_USAGE, "--parallel: expected true, false or a number, not %s",
                         quoted_text(bytes_of(text)).text);
    return 0;
}

static size_t divide_up(size_t amount, size_t by)
{
    return (amount + by - 1) / MAX(by, 1);
}

/* A size that nobody gave grows too, since the default is below the HIGH level's cap. */
static int request_fit(struct settings *settings, size_t workers, struct error *err)
{
    enum { USUAL_NODE_CPUS = 32 };
    struct job_size size;
    TRY(job_size_choose(&size, settings, err));
    size_t most_cpus = setting_or(settings->cpus_per_node, USUAL_NODE_CPUS);
    size_t nodes = MIN(size.shape.amounts[SIZE_NODES], divide_up(workers, most_cpus));
    size_t cpus = MIN(most_cpus, divide_up(workers, nodes));
    settings->engine = (struct setting){ORIGIN_FLAG, .number = size.engine};
    if (nodes != size.shape.amounts[SIZE_NODES])
        settings->nodes = (struct setting){ORIGIN_SERVICE, .number = nodes};
    if (cpus != size.shape.amounts[SIZE_CPUS])
        settings->cpus_per_node = (struct setting){ORIGIN_SERVICE, .number = cpus};
    settings->workers.number = MIN(workers, nodes * cpus);
    return 0;
}

int service_choose(const struct options *options, struct settings *settings, struct map_spec *spec,
                   struct error *err)
{
    size_t wanted = 0;
    TRY(parallel_parse(options, &wanted, err));
    const char *name = option_text(options, OPTION_SERVICE);
    bool submits = option_given(options, OPTION_SLURM);
    const struct service_level *level = NULL;
    if ((name || !(submits || allocation_current().job_id)) &&
        !(level = service_level_find(settings, name ? name : DEFAULT_SERVICE_LEVEL, err)))
        return -1;
    if (level && wanted != AS_MANY_AS_ALLOWED && wanted > level->workers)
        message_print("%zu at once is cut to %zu, the cap of service level %s", wanted,
                      (size_t)level->workers, level->name);
    wanted = level ? MIN(wanted, level->workers) : wanted;
    spec->level = level ? level->name : NULL;
    spec->level_jobs = level ? level->jobs : 0;
    spec->max_running = spec->has_one_task ? 1 : wanted == AS_MANY_AS_ALLOWED ? 0 : wanted;
    /* With no level, the allocation decides how many workers there are. */
    if (!level)
        return 0;
    settings->workers = (struct setting){ORIGIN_SERVICE, .number = wanted};
    if (level->qos && settings->qos.origin != ORIGIN_FLAG)
        settings->qos = (struct setting){ORIGIN_SERVICE, .text = level->qos};
    return submits ? request_fit(settings, wanted, err) : 0;
}
