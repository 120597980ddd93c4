#include <jansson.h>
#include <stdio.h>

#include "core/schedule/run_record.h"
#include "orchestrator/advice/advice.h"

static void workload_print(const struct workload *workload)
{
    uint64_t files = (uint64_t)workload->output_files;
    printf("%s: %zu input%s, %s", workload->table, workload->input_count,
           plural(workload->input_count), size_text((uint64_t)workload->input_bytes).text);
    if (workload->text_bytes > 1.1 * workload->input_bytes)
        printf(" (about %s unpacked)", size_text((uint64_t)workload->text_bytes).text);
    printf("; sampled %s\n", size_text((uint64_t)workload->sampled_bytes).text);
    printf("  expect about %ju file%s, %s on average, %s in all\n", (uintmax_t)files, plural(files),
           size_text((uint64_t)workload->output_bytes / MAX(files, 1)).text,
           size_text((uint64_t)workload->output_bytes).text);
}

static struct short_text start_text(time_t start)
{
    double wait = difftime(start, time(NULL));
    if (!start)
        return (struct short_text){"-"};
    return wait < 10 ? (struct short_text){"at once"} : duration_text(wait);
}

static void row_print(const struct advice *advice, const struct candidate *candidate)
{
    const struct hardware *hardware = &candidate->hardware;
    struct short_text name = {"this machine"};
    if (candidate != &advice->here)
        snprintf(name.text, sizeof name.text, "%zu node%s x %zu CPU%s", hardware->nodes,
                 plural(hardware->nodes), hardware->cpus_per_node, plural(hardware->cpus_per_node));
    printf("%c %-20s %7zu %12s %10.2f %6.0f%% %12s  %s\n", candidate == advice->best ? '*' : ' ',
           name.text, hardware->workers, duration_text(candidate->forecast.seconds).text,
           candidate_core_hours(candidate), 100 * candidate->forecast.cpu_use,
           size_text((uint64_t)candidate->forecast.node_memory).text,
           start_text(candidate->start).text);
}

static void assumptions_print(const struct advice *advice)
{
    const struct assumptions *assumed = &advice->assumptions;
    printf(
        "\nThis is for a full run, on input that is like the sample throughout. For a cluster it\n"
        "assumes the following, which a site or a project can set under slurm.assume:\n"
        "  filesystem_mb_per_s: %-8.0f what the file system gives the whole job\n"
        "  node_mb_per_s: %-14.0f and one node\n"
        "  metadata_microseconds: %-6.0f to open or look up a file\n"
        "  cpu_percent: %-16.0f the speed of a node's CPU, against this machine's\n"
        "  start_seconds: %-14.0f from the job's start to the workers'\n",
        assumed->filesystem_bytes_per_second / 1e6, assumed->node_bytes_per_second / 1e6,
        assumed->trip_seconds * 1e6, assumed->cpu_speed * 100, assumed->start_seconds);
    if (advice->without_slurm)
        printf("No partition's limits were checked: %s\n", advice->without_slurm);
}

void advice_print(const struct advice *advice)
{
    for (size_t i = 0; i < advice->workload_count; i++)
        workload_print(&advice->workloads[i]);
    printf("\n  %-20s %7s %12s %10s %7s %12s  %s\n", "allocation", "workers", "run time",
           "core-hours", "CPU use", "memory/node", "starts in");
    row_print(advice, &advice->here);
    for (size_t i = 0; i < advice->candidate_count; i++)
        row_print(advice, &advice->candidates[i]);

    const struct candidate *best = advice->best;
    printf("\n* Recommended");
    if (best->size.partition)
        printf(" in partition %s", best->size.partition);
    printf(", and what `fairway submit --auto-size` takes:\n  fairway submit %s\n",
           job_shape_flags(&best->size.shape).text);
    if (best->forecast.seconds > (double)best->size.shape.amounts[SIZE_TIME])
        printf("  The job will outlast that time limit, and rely on being requeued.\n");
    assumptions_print(advice);
}

static json_t *candidate_json(const struct advice *advice, const struct candidate *candidate)
{
    const struct hardware *hardware = &candidate->hardware;
    const struct forecast *forecast = &candidate->forecast;
    json_t *stages = json_array();
    for (size_t i = 0; i < forecast->stage_count; i++) {
        const struct stage_forecast *stage = &forecast->stages[i];
        json_array_append_new(stages,
                              json_pack("{so so sI sf sI}", "table", event_text(stage->table),
                                        "name", event_text(stage->name), "tasks",
                                        (json_int_t)stage->task_count, "seconds", stage->seconds,
                                        "metadata_trips", (json_int_t)stage->trips));
    }
    struct short_text flags = job_shape_flags(&candidate->size.shape);
    return json_pack("{sI sI sI sf sf sf sf sI so? ss? sb so}", "nodes",
                     (json_int_t)hardware->nodes, "cpus_per_node",
                     (json_int_t)hardware->cpus_per_node, "workers", (json_int_t)hardware->workers,
                     "seconds", forecast->seconds, "core_hours", candidate_core_hours(candidate),
                     "busy", forecast->busy, "cpu_use", forecast->cpu_use, "node_memory_bytes",
                     (json_int_t)forecast->node_memory, "start",
                     candidate->start ? json_integer(candidate->start) : NULL, "flags",
                     candidate == &advice->here ? NULL : flags.text, "recommended",
                     candidate == advice->best, "stages", stages);
}

void advice_print_json(const struct advice *advice)
{
    json_t *tables = json_array(), *allocations = json_array();
    for (size_t i = 0; i < advice->workload_count; i++) {
        const struct workload *workload = &advice->workloads[i];
        json_array_append_new(
            tables, json_pack("{so sI sI sI sI sI sI}", "name", event_text(workload->table),
                              "inputs", (json_int_t)workload->input_count, "input_bytes",
                              (json_int_t)workload->input_bytes, "sampled_bytes",
                              (json_int_t)workload->sampled_bytes, "output_files",
                              (json_int_t)workload->output_files, "output_bytes",
                              (json_int_t)workload->output_bytes, "master_memory_bytes",
                              (json_int_t)workload->master_memory));
    }
    for (size_t i = 0; i < advice->candidate_count; i++)
        json_array_append_new(allocations, candidate_json(advice, &advice->candidates[i]));
    json_t *object = json_pack("{so so so}", "tables", tables, "here",
                               candidate_json(advice, &advice->here), "allocations", allocations);
    json_dumpf(object, stdout, JSON_REAL_PRECISION(6));
    putchar('\n');
    json_decref(object);
}
