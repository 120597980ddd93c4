#include <jansson.h>
#include <unistd.h>

#include "orchestrator/command.h"
#include "orchestrator/runs/follow.h"

static bool event_is_of(const char *line, const char *run_id)
{
    json_t *event = strstr(line, run_id) ? json_loads(line, 0, NULL) : NULL;
    const char *id = json_string_value(json_object_get(event, "run"));
    bool matches = id && strcmp(id, run_id) == 0;
    json_decref(event);
    return matches;
}

/* Prints every line, or if `run_id` is not NULL the events of that run. */
static int lines_print(const char *path, const char *run_id, struct error *err)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_system(err, "cannot open %s", path);
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; (size = getline(&line, &capacity, file)) > 0;)
        if (!run_id || event_is_of(line, run_id))
            fwrite(line, 1, (size_t)size, stdout);
    int result = ferror(file) ? error_system(err, "cannot read %s", path) : 0;
    free(line);
    fclose(file);
    return result;
}

static int logs_print(struct run *run, const char *output, const char *events, bool follows,
                      struct error *err)
{
    struct observation seen;
    if (follows)
        TRY(run_await(run, (struct follow){.log = stdout, .from_start = true}, &seen, err));
    if (access(output, F_OK) == 0)
        return follows ? 0 : lines_print(output, NULL, err);
    if (!run->job.submitted)
        return lines_print(events, run->id, err);
    message_print("the job has printed nothing yet: there is no %s", output);
    return 0;
}

static int logs_run(const struct options *options, struct error *err)
{
    struct run run;
    int result = run_find_named(&run, options, err);
    if (result == 0) {
        char *output = run_log_path(&run);
        char *events = string_format("%s/logs/fairway.jsonl", run.project_dir);
        result = logs_print(&run, output, events, option_given(options, OPTION_FOLLOW), err);
        free(events);
        free(output);
    }
    run_close(&run);
    return result;
}

const struct command logs_command = {
    .name = "logs",
    .operands = "[RUN]",
    .max_operands = 1,
    .summary = "show what a run printed",
    .description = "RUN is a run's id or its Slurm job's id; by default the project's latest run. "
                   "A run that printed to a terminal or to your own job's output has no such log, "
                   "so its events from logs/fairway.jsonl are shown.",
    .options = (const enum option_id[]){OPTION_CONFIG, OPTION_FOLLOW, OPTION_END},
    .examples = (const struct example[]){{"logs -f", "watch the latest run until it ends"}, {0}},
    .run = logs_run,
};
