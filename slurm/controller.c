#include "slurm/controller.h"

#include <inttypes.h>
#include <jansson.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/installation.h"

#define HELPER "fairway-slurm"

/* libslurm itself tries a dead controller for 9 s. */
enum { ANSWER_SECONDS = 5 };

static char *readable_or_null(char *path)
{
    if (access(path, R_OK) == 0)
        return path;
    free(path);
    return NULL;
}

/* Slurm built from source keeps its config in PREFIX/etc, beside PREFIX/bin/sbatch. */
static char *config_beside_sbatch(void)
{
    char *config = NULL;
    for (const char *at = getenv("PATH"); at && *at && !config; at += *at == ':') {
        int size = (int)strcspn(at, ":");
        char *sbatch = string_format("%.*s/sbatch", size, at);
        if (*at == '/' && access(sbatch, X_OK) == 0)
            config = readable_or_null(string_format("%.*s/../etc/slurm.conf", size, at));
        free(sbatch);
        at += size;
    }
    return config;
}

char *slurm_config_find(void)
{
    static const char *const usual[] = {"/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf"};
    const char *named = getenv("SLURM_CONF");
    if (named)
        return readable_or_null(string_copy(named));
    char *config = config_beside_sbatch();
    for (size_t i = 0; !config && i < COUNT_OF(usual); i++)
        config = readable_or_null(string_copy(usual[i]));
    return config;
}

static char *config_require(struct error *err)
{
    char *config = slurm_config_find();
    if (config)
        return config;
    if (getenv("SLURM_CONF"))
        error_set(err, ERROR_FAILED, "Slurm's config cannot be read: SLURM_CONF is %s",
                  getenv("SLURM_CONF"));
    else
        error_set(err, ERROR_FAILED, "Slurm is not set up on this machine: it has no slurm.conf");
    error_hint(err, "`fairway run` needs no Slurm; on a cluster, use a login node, or set "
                    "SLURM_CONF to the site's slurm.conf");
    return NULL;
}

int slurm_check_present(struct error *err)
{
    char *config = config_require(err);
    int result = config ? 0 : -1;
    free(config);
    return result;
}

static int capture_check(const char *program, struct capture *capture, struct error *err)
{
    if (capture->timed_out) {
        error_set(err, ERROR_SYSTEM, "Slurm's controller did not answer within %.0f s",
                  capture->timeout);
        return error_hint(err, "it may be down or busy: check with `scontrol ping`, and try again");
    }
    if (capture->exit.code == 0)
        return 0;
    while (capture->err.size && capture->err.data[capture->err.size - 1] == '\n')
        capture->err.size--;
    if (capture->err.size)
        return error_set(err, ERROR_FAILED, "Slurm says: %s", buffer_string(&capture->err));
    return error_set(err, ERROR_FAILED, "%s %s", path_name(program),
                     process_exit_text(capture->exit).text);
}

int slurm_run(const char *const *argv, const char *const *env, struct capture *capture,
              struct error *err)
{
    char *config = config_require(err);
    if (!config)
        return -1;
    struct arena arena = {0};
    size_t count = 0;
    while (env && env[count])
        count++;
    const char **changes = arena_new(&arena, count + 2, sizeof *changes);
    changes[count] = arena_format(&arena, "SLURM_CONF=%s", config);
    while (count--)
        changes[count] = env[count];
    struct process_options options = {.argv = argv, .env = changes, .keeps_mpi_env = true};
    int result = process_capture(&options, capture, err);
    arena_release(&arena);
    free(config);
    return result < 0 ? -1 : capture_check(argv[0], capture, err);
}

bool controller_has_helper(void)
{
    char *helper = helper_path(HELPER);
    bool found = helper != NULL;
    free(helper);
    return found;
}

/* argv[0] is filled in with the helper. */
static json_t *helper_ask(const char **argv, struct error *err)
{
    char *helper = helper_path(HELPER);
    if (!helper) {
        error_set(err, ERROR_FAILED, "this build of fairway lacks libslurm");
        error_hint(err, "install Slurm's development files, and build fairway again");
        return NULL;
    }
    argv[0] = helper;
    json_t *answer = NULL;
    struct capture capture = {.timeout = ANSWER_SECONDS};
    if (slurm_run(argv, NULL, &capture, err) == 0 &&
        !(answer = json_loads(buffer_string(&capture.out), JSON_DECODE_ANY, NULL)))
        error_set(err, ERROR_FAILED, "%s gave an answer that is not JSON", helper);
    capture_release(&capture);
    free(helper);
    return answer;
}

static int helper_tell(const char **argv, struct error *err)
{
    json_t *answer = helper_ask(argv, err);
    int result = answer ? 0 : -1;
    json_decref(answer);
    return result;
}

static struct short_text number_text(uint64_t number)
{
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%" PRIu64, number);
    return out;
}

static uint64_t number_at(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static const char *text_of(const json_t *text, struct arena *arena)
{
    return text ? arena_copy(arena, json_string_value(text), json_string_length(text)) : NULL;
}

static struct partition partition_of(const json_t *object, struct arena *arena)
{
    const json_t *sizes = json_object_get(object, "sizes");
    struct node_size *nodes = arena_new(arena, json_array_size(sizes), sizeof *nodes);
    for (size_t i = 0; i < json_array_size(sizes); i++) {
        const json_t *size = json_array_get(sizes, i);
        nodes[i] = (struct node_size){number_at(size, "cpus"), number_at(size, "memory"),
                                      number_at(size, "count")};
    }
    return (struct partition){
        .name = text_of(json_object_get(object, "name"), arena),
        .is_default = json_is_true(json_object_get(object, "default")),
        .is_up = json_is_true(json_object_get(object, "up")),
        .min_nodes = number_at(object, "min_nodes"),
        .max_nodes = number_at(object, "max_nodes"),
        .max_cpus = number_at(object, "max_cpus"),
        .max_memory = number_at(object, "max_memory"),
        .max_memory_per_cpu = number_at(object, "max_memory_per_cpu"),
        .max_seconds = number_at(object, "max_seconds"),
        .sizes = nodes,
        .size_count = json_array_size(sizes),
    };
}

int controller_list_partitions(struct partition_list *list, struct arena *arena, struct error *err)
{
    json_t *answer = helper_ask((const char *[]){"", "partitions", NULL}, err);
    if (!answer)
        return -1;
    list->count = json_array_size(answer);
    list->items = arena_new(arena, list->count, sizeof *list->items);
    for (size_t i = 0; i < list->count; i++)
        list->items[i] = partition_of(json_array_get(answer, i), arena);
    json_decref(answer);
    return 0;
}

const char *controller_library_release(struct arena *arena, struct error *err)
{
    json_t *answer = helper_ask((const char *[]){"", "release", NULL}, err);
    const char *release = text_of(answer, arena);
    json_decref(answer);
    return release;
}

int controller_describe_job(uint32_t id, const char *script, struct slurm_job *job,
                            struct arena *arena, struct error *err)
{
    json_t *answer = helper_ask(
        (const char *[]){"", "job", number_text(id).text, script ? script : "", NULL}, err);
    if (!answer)
        return -1;
    const json_t *nodes = json_object_get(answer, "nodes");
    *job = (struct slurm_job){
        .state = text_of(json_object_get(answer, "state"), arena),
        .waits_for = text_of(json_object_get(answer, "waits_for"), arena),
        .ending = json_is_true(json_object_get(answer, "ending")),
        .preempted = json_is_true(json_object_get(answer, "preempted")),
        .start = (time_t)number_at(answer, "start"),
        .end = (time_t)number_at(answer, "end"),
        .limit = number_at(answer, "limit"),
        .cpus = number_at(answer, "cpus"),
        .nodes = {arena_new(arena, json_array_size(nodes), sizeof(char *)), json_array_size(nodes)},
    };
    for (size_t i = 0; i < job->nodes.count; i++)
        job->nodes.items[i] = text_of(json_array_get(nodes, i), arena);
    json_decref(answer);
    return 0;
}

static const char *setting_text(struct setting setting)
{
    return setting.text ? setting.text : "";
}

int controller_estimate_start(const struct job_size *size, const struct settings *settings,
                              time_t *start, struct error *err)
{
    const uint64_t *amounts = size->shape.amounts;
    json_t *answer = helper_ask(
        (const char *[]){
            "", "estimate", number_text(amounts[SIZE_NODES]).text,
            number_text(amounts[SIZE_CPUS]).text, number_text(amounts[SIZE_MEMORY]).text,
            size->shape.memory_is_per_cpu ? "per-cpu" : "per-node",
            number_text((amounts[SIZE_TIME] + 59) / 60).text, setting_text(settings->partition),
            setting_text(settings->account), setting_text(settings->qos), NULL},
        err);
    if (!answer)
        return -1;
    *start = (time_t)json_integer_value(answer);
    json_decref(answer);
    return 0;
}

/* For a build with no helper. */
static int program_tell(const char *const *argv, struct error *err)
{
    struct capture capture = {.timeout = ANSWER_SECONDS};
    int result = slurm_run(argv, NULL, &capture, err);
    capture_release(&capture);
    return result;
}

int controller_cancel(uint32_t id, struct error *err)
{
    if (!controller_has_helper())
        return program_tell((const char *[]){"scancel", number_text(id).text, NULL}, err);
    return helper_tell((const char *[]){"", "cancel", number_text(id).text, NULL}, err);
}

int controller_requeue(uint32_t id, struct error *err)
{
    if (!controller_has_helper())
        return program_tell((const char *[]){"scontrol", "requeue", number_text(id).text, NULL},
                            err);
    return helper_tell((const char *[]){"", "requeue", number_text(id).text, NULL}, err);
}

int controller_shrink(uint32_t id, const char *kept, struct error *err)
{
    return helper_tell((const char *[]){"", "shrink", number_text(id).text, kept, NULL}, err);
}
