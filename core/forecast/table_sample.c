#include "core/forecast/table_sample.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "core/base/clock.h"
#include "core/base/message.h"
#include "core/ingest/assemble/share.h"
#include "core/ingest/check/verdict.h"
#include "core/ingest/ingest.h"
#include "core/ingest/store/tree.h"
#include "core/schedule/threads.h"
#include "core/schedule/trace.h"

enum {
    MOST_INPUTS = 10 * 1000 * 1000,
    LEAST_BYTES_PER_INPUT = 250, /* that the list and the plan hold; not the workers' doing */
};

struct sampler {
    const struct sample_request *request;
    struct arena *arena;
    struct table_sample *sample;
    const char *scratch;
    struct input_list inputs;
    struct sampled_phase *phase; /* that the trace is in */
    size_t phase_capacity;
    uint64_t peak_memory;
};

static const char *scratch_folder(struct sampler *sampler, const char *name, struct error *err)
{
    const char *path = arena_format(sampler->arena, "%s/%s", sampler->scratch, name);
    return folder_create(path, err) < 0 ? NULL : path;
}

static size_t count_folders(struct input_list inputs)
{
    struct interner folders = {0};
    for (const struct input_file *file = inputs.files; file < inputs.files + inputs.count; file++)
        interner_add(&folders,
                     (struct bytes){file->path, (size_t)(path_name(file->path) - file->path)});
    size_t count = folders.count;
    interner_release(&folders);
    return count;
}

static int list_inputs(struct sampler *sampler, struct error *err)
{
    const struct sample_request *request = sampler->request;
    struct table_sample *sample = sampler->sample;
    struct input_list found;
    double start = clock_now();
    TRY(input_list_find(request->table, sampler->arena, &found, err));
    sample->list_seconds = (clock_now() - start) * (double)request->times;
    if (!found.count)
        return input_list_refuse_empty(request->table, err);
    if (request->times > 1 && request->times > MOST_INPUTS / found.count)
        return error_set(err, ERROR_USAGE, "table %s: --times gives more than %d inputs",
                         request->table->name, MOST_INPUTS);

    sample->folder_count = count_folders(found) * request->times;
    sample->input_count = sampler->inputs.count = found.count * request->times;
    sampler->inputs.files = arena_new(sampler->arena, sample->input_count, sizeof *found.files);
    for (size_t i = 0; i < sample->input_count; i++) {
        sampler->inputs.files[i] = found.files[i % found.count];
        sample->input_bytes += (double)sampler->inputs.files[i].size;
    }
    return 0;
}

/* Only for what it costs: a part of a table may break rules, such as min_rows, that the whole
 * keeps. */
static int judge(struct sampler *sampler, struct pool *pool, struct conversion *conversion,
                 struct error *err)
{
    struct checked_input *inputs = memory_new(sampler->inputs.count, sizeof *inputs);
    struct verdict_request request = {
        .table = sampler->request->table,
        .schema = conversion_schema(conversion),
        .inputs = inputs,
        .staging_dir = conversion_layout(conversion)->staging_dir,
        .keep_dir = arena_format(sampler->arena, "%s/keys", sampler->scratch),
    };
    for (size_t i = 0; i < sampler->inputs.count; i++) {
        struct input_facts facts = conversion_facts(conversion, i);
        if (facts.rows)
            inputs[request.input_count++] =
                (struct checked_input){sampler->inputs.files[i].path, facts.rows, facts.checks};
    }
    int result = verdict_reach(pool, &request, err);
    free(inputs);
    return result < 0 && err->kind != ERROR_DATA ? -1 : 0;
}

static int assemble(struct sampler *sampler, struct pool *pool, struct conversion *conversion,
                    struct error *err)
{
    struct table_sample *sample = sampler->sample;
    struct assembly assembly = {
        .table_name = sampler->request->table->name,
        .layout = conversion_layout(conversion),
        .partition_count = conversion_partitions(conversion)->count,
    };
    if (!(assembly.tree_dir = scratch_folder(sampler, "table", err)) ||
        !(assembly.draft_dir = scratch_folder(sampler, "drafts", err)))
        return -1;
    assembly.receipts = conversion_receipts(conversion, &assembly.receipt_count);
    for (size_t i = 0; i < assembly.receipt_count; i++) {
        struct receipt receipt;
        TRY(receipt_get(assembly.receipts[i], &receipt, err));
        for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
            sample->plain_bytes += (double)(MAX(receipt.slot_loads[slot], 1) - 1);
    }
    sample->partition_count = assembly.partition_count;
    sample->layout = (struct table_layout){.stored.count = assembly.layout->stored.count,
                                           .output = assembly.layout->output};
    return assemble_files(pool, &assembly, sampler->arena, &sample->files, err);
}

/* The job runs on threads of this process alone, so its spec is just the sampler's address. */
static int drive(struct pool *pool, struct bytes spec, struct error *err)
{
    struct sampler *sampler;
    memcpy(&sampler, spec.data, sizeof sampler);
    struct conversion_request request = {sampler->request->table, sampler->inputs,
                                         .staging_dir = scratch_folder(sampler, "staging", err)};
    if (!request.staging_dir)
        return -1;
    struct conversion *conversion = conversion_create(pool, &request);
    int result = conversion_read_sample(conversion, sampler->arena, &sampler->sample->outline, err);
    if (result == 0)
        result = judge(sampler, pool, conversion, err);
    if (result == 0)
        result = assemble(sampler, pool, conversion, err);
    conversion_destroy(conversion);
    return result;
}

static void phase_note(void *arg, const struct trace_phase *phase)
{
    struct sampler *sampler = arg;
    struct table_sample *sample = sampler->sample;
    const char *name = phase->label + strlen(sampler->request->table->name) + strlen(": ");
    if (!sampler->phase || strcmp(sampler->phase->name, name) != 0) {
        sample->phases = memory_grow(sample->phases, &sampler->phase_capacity,
                                     sample->phase_count + 1, sizeof *sample->phases);
        sampler->phase = &sample->phases[sample->phase_count++];
        *sampler->phase =
            (struct sampled_phase){.name = arena_copy(sampler->arena, name, strlen(name))};
    }
    sampler->phase->task_count += phase->task_count;
}

static void row_note(void *arg, const struct trace_row *row)
{
    struct sampler *sampler = arg;
    sampler->phase->seconds += row->usage.seconds;
    sampler->phase->cpu_seconds += row->usage.cpu_seconds;
    sampler->peak_memory = MAX(sampler->peak_memory, row->usage.peak_memory);
}

static int read_costs(struct sampler *sampler, const struct run *run, struct error *err)
{
    struct table_sample *sample = sampler->sample;
    int result = trace_read(run, &(struct trace_visitor){sampler, phase_note, row_note}, err);
    struct sampled_phase *phases = sample->phases;
    sample->phases = arena_new(sampler->arena, sample->phase_count, sizeof *phases);
    for (size_t i = 0; i < sample->phase_count; i++)
        sample->phases[i] = phases[i];
    free(phases);

    double held =
        (double)sampler->peak_memory - (double)sample->input_count * LEAST_BYTES_PER_INPUT;
    size_t busy = MIN(sampler->request->workers, sample->outline.split_count);
    sample->slot_memory = MAX(held, 0) / (double)MAX(busy, 1);
    return result;
}

static struct child_usage usage_so_far(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    double seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                     (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    return (struct child_usage){seconds, (uint64_t)usage.ru_maxrss * 1024};
}

/* Of this process's threads, but for the calling one, which is the master. */
static double other_threads_seconds(void)
{
    return usage_so_far(RUSAGE_SELF).cpu_seconds - usage_so_far(RUSAGE_THREAD).cpu_seconds;
}

/* The trace does not see the helper processes that decode JSON and Parquet, or the threads that
 * read ahead. A task that waits for those is not waiting for the file system. */
static void count_helpers(struct table_sample *sample, double children_before,
                          double threads_before)
{
    struct child_usage children = usage_so_far(RUSAGE_CHILDREN);
    if (children.cpu_seconds > children_before)
        sample->slot_memory += (double)children.peak_memory;
    double unseen =
        children.cpu_seconds - children_before + other_threads_seconds() - threads_before;
    for (size_t i = 0; i < sample->phase_count; i++)
        unseen -= sample->phases[i].cpu_seconds;
    for (size_t i = 0; i < sample->phase_count; i++) {
        struct sampled_phase *phase = &sample->phases[i];
        if (strcmp(phase->name, "convert") == 0)
            phase->cpu_seconds = MIN(phase->cpu_seconds + MAX(unseen, 0), phase->seconds);
    }
}

static int ingest_sample(struct sampler *sampler, struct error *err)
{
    struct job_kind kind = {"sample", drive, ingest_job_kind.task_kinds};
    struct run_job job = {.kind = kind.name, .spec = {(const char *)&sampler, sizeof sampler}};
    struct run run = {0};
    double children_before = usage_so_far(RUSAGE_CHILDREN).cpu_seconds;
    double threads_before = other_threads_seconds();
    int result = run_create(&run, sampler->scratch, &job, err);
    if (result == 0)
        result = threads_drive(&run, &kind, sampler->request->workers, err);
    if (result == 0)
        result = read_costs(sampler, &run, err);
    count_helpers(sampler->sample, children_before, threads_before);
    run_close(&run);
    return result;
}

int table_sample_take(const struct sample_request *request, struct arena *arena,
                      struct table_sample *sample, struct error *err)
{
    if (request->table->preprocess) {
        error_set(err, ERROR_USAGE,
                  "table %s cannot be sampled: its size is known only once its preprocess program "
                  "has run",
                  request->table->name);
        return error_hint(err, "run it on a part of its inputs, and see `fairway report`");
    }
    *sample = (struct table_sample){0};
    struct sampler sampler = {request, arena, sample,
                              .scratch = arena_format(arena, "%s/.plan-%016" PRIx64,
                                                      request->table->temp_dir, unique_number())};
    TRY(list_inputs(&sampler, err));
    TRY(folder_create(sampler.scratch, err));
    int result = ingest_sample(&sampler, err);

    struct error left_behind;
    double start = clock_now();
    if (tree_remove(sampler.scratch, &left_behind) < 0)
        message_print("%s", left_behind.message);
    sample->removal_seconds = clock_now() - start;
    return result;
}
