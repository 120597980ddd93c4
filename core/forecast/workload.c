#include "core/forecast/workload.h"

#include <math.h>

#include "core/ingest/assemble/file_plan.h"
#include "core/ingest/assemble/merge.h"
#include "core/ingest/inventory.h"

/* The master's costs, which `scripts/bench --mode cluster` compares with a real run. */
#define MATCH_SECONDS_PER_INPUT 1.0e-6
#define STAT_SECONDS_PER_INPUT 1.5e-6
#define PLAN_SECONDS_PER_INPUT 1.0e-6
#define RECORD_SECONDS_PER_INPUT 0.5e-6
#define PUBLISH_SECONDS_PER_INPUT 0.5e-6
#define SECONDS_PER_ROW_GROUP 1.0e-6
#define SECONDS_PER_OUTPUT 5.0e-6
#define SECONDS_PER_TABLE 0.003

/* Trips to a metadata server, counted from the system calls. */
enum {
    TRIPS_PER_FOLDER = 4,
    NAMES_PER_TRIP = 500,
    TRIPS_TO_READ = 3,
    TRIPS_TO_STAGE = 3,
    TRIPS_TO_REMOVE = 2,
    TRIPS_TO_WRITE = 10,
    TRIPS_TO_PUBLISH = 2,
};

enum {
    MIB = 1 << 20,
    FILE_COST_BYTES = 4 << 10,    /* opening a file costs as much as converting this much */
    OUTPUT_COST_BYTES = 64 << 10, /* and creating one as much as copying this much */
    MOST_EVEN_TASKS = 100000,     /* more would slow the simulation, and not change its result */
    MASTER_STAGES = 5,
    GROUPS_PER_FILE = 12,

    MASTER_BYTES = 32 * MIB,
    MASTER_BYTES_PER_INPUT = 1200,
    MASTER_BYTES_PER_ROW_GROUP = 400,
    MASTER_BYTES_PER_OUTPUT = 1000,
    WINDOW_BYTES = 64 * MIB, /* the most that a merge or check_unique holds at once */
};

struct modeller {
    const struct table_sample *sample;
    struct workload *workload;
    struct arena *arena;
    double scale; /* the whole table's text over the sample's */
    double partitions, row_groups, plain_bytes, staged_files;
    bool needs_window;
};

static double cost_bytes(struct input_amount amount)
{
    return amount.text_bytes + amount.files * FILE_COST_BYTES;
}

static struct stage *stage_add(struct modeller *modeller, struct stage stage)
{
    struct workload *workload = modeller->workload;
    workload->stages[workload->stage_count] = stage;
    return &workload->stages[workload->stage_count++];
}

static void master_stage_add(struct modeller *modeller, const char *name, double seconds,
                             double trips)
{
    stage_add(modeller, (struct stage){name,
                                       STAGE_MASTER,
                                       {seconds, seconds, .trips = trips},
                                       .task_count = (size_t)trips});
}

static double files_for(const struct output_options *output, double rows, double bytes)
{
    double folders = output->salt_rows ? ceil(rows / (double)output->salt_rows) : 1;
    double each = output->max_records_per_file ? rows / (double)output->max_records_per_file
                                               : bytes / (double)output->target_bytes;
    return folders * ceil(each / folders);
}

/* Each sampled partition stands for as many as the paths that were not sampled suggest. */
static void outputs_scale(struct modeller *modeller)
{
    const struct table_sample *sample = modeller->sample;
    double like =
        (double)sample->outline.path_partitions / (double)sample->outline.sampled_path_partitions;
    const struct output_file *end = sample->files.files + sample->files.count;
    double rows = 0, bytes = 0;
    for (const struct output_file *file = sample->files.files; file < end; file++) {
        rows += (double)file->rows * modeller->scale / like;
        bytes += (double)file->size * modeller->scale / like;
        if (file + 1 < end && strcmp(file->partition, file[1].partition) == 0)
            continue;
        modeller->workload->output_files += like * files_for(&sample->layout.output, rows, bytes);
        modeller->workload->output_bytes += like * bytes;
        rows = bytes = 0;
    }
    modeller->workload->output_files = round(modeller->workload->output_files);
    modeller->partitions = like * (double)sample->partition_count;
}

static void listing_add(struct modeller *modeller)
{
    const struct table_sample *sample = modeller->sample;
    double inputs = (double)sample->input_count;
    struct work walk = {sample->list_seconds, inputs * MATCH_SECONDS_PER_INPUT,
                        .trips = (double)sample->folder_count * TRIPS_PER_FOLDER +
                                 inputs / NAMES_PER_TRIP};
    stage_add(modeller, (struct stage){"walk folders", STAGE_MASTER, walk,
                                       .task_count = sample->folder_count});
    bool is_shared_out = sample->input_count >= INVENTORY_LEAST_FILES;
    stage_add(modeller,
              (struct stage){"list",
                             is_shared_out ? STAGE_EITHER : STAGE_MASTER,
                             {.cpu_seconds = inputs * STAT_SECONDS_PER_INPUT, .trips = inputs},
                             .task_count = sample->input_count});
    master_stage_add(modeller, "plan", inputs * PLAN_SECONDS_PER_INPUT, 0);
}

/* For a stage whose work does not follow the text alone. */
static void stage_rescale(const struct modeller *modeller, struct stage *stage, double scale)
{
    stage->work.seconds_here *= scale / modeller->scale;
    stage->work.cpu_seconds *= scale / modeller->scale;
}

static void convert_shape(struct modeller *modeller, struct stage *stage)
{
    const struct outline *outline = &modeller->sample->outline;
    struct input_amount whole = {modeller->workload->text_bytes, 0};
    for (size_t i = 0; i < outline->split_count; i++)
        whole.files += outline->splits[i].files;
    double *shares = arena_new(modeller->arena, outline->split_count, sizeof *shares);
    for (size_t i = 0; i < outline->split_count; i++)
        shares[i] = cost_bytes(outline->splits[i]) / cost_bytes(whole);
    stage_rescale(modeller, stage, cost_bytes(whole) / cost_bytes(outline->sampled));
    stage->shares = shares;
    stage->task_count = outline->split_count;
    stage->work.bytes =
        modeller->sample->input_bytes + modeller->plain_bytes + modeller->workload->output_bytes;
    stage->work.trips = whole.files * TRIPS_TO_READ + (double)stage->task_count * TRIPS_TO_STAGE;
}

static void merge_shape(struct modeller *modeller, struct stage *stage)
{
    const struct table_sample *sample = modeller->sample;
    struct merge_grid grid =
        merge_grid_estimate(&sample->layout, (size_t)modeller->partitions, modeller->plain_bytes,
                            sample->outline.split_count);
    stage->task_count = grid.task_count;
    stage->work.bytes = modeller->plain_bytes;
    stage->work.trips =
        (double)grid.task_count * (grid.files_per_task * TRIPS_TO_READ + TRIPS_TO_STAGE);
    modeller->row_groups += (double)grid.band_count * modeller->partitions;
}

static void write_shape(struct modeller *modeller, struct stage *stage)
{
    const struct workload *workload = modeller->workload;
    double sampled = workload->output_bytes / modeller->scale +
                     (double)modeller->sample->files.count * OUTPUT_COST_BYTES;
    stage_rescale(modeller, stage,
                  (workload->output_bytes + workload->output_files * OUTPUT_COST_BYTES) / sampled);
    double by_size = MIN(workload->output_files, workload->output_bytes / FILE_TASK_BYTES);
    stage->task_count = (size_t)ceil(MAX(by_size, workload->output_files / FILE_TASK_FILES));
    stage->work.bytes = 2 * workload->output_bytes;
    stage->work.trips =
        workload->output_files * TRIPS_TO_WRITE + modeller->staged_files * TRIPS_TO_READ;
}

static void phase_add(struct modeller *modeller, const struct sampled_phase *phase)
{
    /* The survey was that of the whole table. */
    bool is_survey = strcmp(phase->name, "survey") == 0;
    double scale = is_survey ? 1 : modeller->scale;
    double tasks = MIN(ceil((double)phase->task_count * scale), MOST_EVEN_TASKS);
    struct work work = {phase->seconds * scale, phase->cpu_seconds * scale,
                        is_survey ? 0 : 2 * modeller->workload->output_bytes,
                        tasks * (TRIPS_TO_READ + TRIPS_TO_STAGE)};
    struct stage *stage = stage_add(
        modeller, (struct stage){phase->name, STAGE_WORKERS, work, .task_count = (size_t)tasks});
    if (strcmp(phase->name, "write") == 0) {
        write_shape(modeller, stage);
    } else if (strcmp(phase->name, "convert") == 0 || strcmp(phase->name, "widen") == 0) {
        convert_shape(modeller, stage);
        modeller->staged_files += (double)stage->task_count;
    } else if (!is_survey) {
        if (strcmp(phase->name, "merge") == 0)
            merge_shape(modeller, stage);
        modeller->staged_files += (double)stage->task_count;
        modeller->needs_window = true;
    }
}

static void ending_add(struct modeller *modeller)
{
    const struct table_sample *sample = modeller->sample;
    double inputs = (double)sample->input_count, outputs = modeller->workload->output_files;
    master_stage_add(
        modeller, "plan files",
        inputs * RECORD_SECONDS_PER_INPUT + modeller->row_groups * SECONDS_PER_ROW_GROUP, 0);
    master_stage_add(modeller, "publish",
                     SECONDS_PER_TABLE + inputs * PUBLISH_SECONDS_PER_INPUT +
                         outputs * SECONDS_PER_OUTPUT,
                     (outputs + modeller->partitions) * TRIPS_TO_PUBLISH +
                         modeller->staged_files * TRIPS_TO_REMOVE);
    /* A run removes only what it staged, which is at least half. */
    struct workload *workload = modeller->workload;
    workload->stages[workload->stage_count - 1].work.seconds_here +=
        sample->removal_seconds * modeller->scale / 2;
}

/* Buffers grow by doubling, and a sample may be too short to fill them. */
static void memory_bound(struct modeller *modeller)
{
    const struct table_sample *sample = modeller->sample;
    struct workload *workload = modeller->workload;
    double unfilled = (double)table_layout_batch_bytes(&sample->layout) * 2 +
                      (modeller->needs_window ? WINDOW_BYTES : 0);
    workload->slot_memory = 1.25 * sample->slot_memory + MIN(unfilled, workload->text_bytes);
    workload->master_memory = MASTER_BYTES + (double)sample->input_count * MASTER_BYTES_PER_INPUT +
                              modeller->row_groups * MASTER_BYTES_PER_ROW_GROUP +
                              workload->output_files * MASTER_BYTES_PER_OUTPUT;
}

int workload_measure(const struct sample_request *request, struct arena *arena,
                     struct workload *workload, struct error *err)
{
    struct table_sample sample;
    TRY(table_sample_take(request, arena, &sample, err));
    *workload = (struct workload){
        .table = request->table->name,
        .stages = arena_new(arena, sample.phase_count + MASTER_STAGES, sizeof *workload->stages),
        .input_count = sample.input_count,
        .input_bytes = sample.input_bytes,
        .sampled_bytes = sample.outline.sampled.text_bytes,
    };
    for (size_t i = 0; i < sample.outline.split_count; i++)
        workload->text_bytes += sample.outline.splits[i].text_bytes;

    struct modeller modeller = {&sample, workload, arena,
                                .scale =
                                    MAX(workload->text_bytes / MAX(workload->sampled_bytes, 1), 1)};
    outputs_scale(&modeller);
    modeller.plain_bytes = sample.plain_bytes * modeller.scale;
    modeller.row_groups = workload->text_bytes / (double)table_layout_batch_bytes(&sample.layout) +
                          workload->output_files * GROUPS_PER_FILE;
    listing_add(&modeller);
    for (size_t i = 0; i < sample.phase_count; i++)
        phase_add(&modeller, &sample.phases[i]);
    ending_add(&modeller);
    memory_bound(&modeller);
    return 0;
}
