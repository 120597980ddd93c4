#include "core/map/views.h"

#include "core/map/sheet.h"
#include "core/map/work.h"

/* The columns that views add to the values' own. */
enum own {
    OWN_END,
    OWN_VALUES, /* stands for all the values' columns */
    OWN_TASK,
    OWN_INPUT,
    OWN_ATTEMPT,
    OWN_ATTEMPTS,
    OWN_SECONDS,
    OWN_CPU,
    OWN_ERROR,
    OWN_TRACEBACK,
    OWN_STDOUT,
    OWN_STDERR,
    OWN_PATH,
    OWN_RUN,
    OWN_TASKS,
    OWN_SUCCEEDED,
    OWN_FAILED,
    OWN_WALL,
    OWN_COUNT
};

static const struct {
    const char *name;
    enum type_id type;
} owns[OWN_COUNT] = {
    [OWN_TASK] = {"task", TYPE_BIGINT},       [OWN_INPUT] = {"input", TYPE_STRING},
    [OWN_ATTEMPT] = {"attempt", TYPE_BIGINT}, [OWN_ATTEMPTS] = {"attempts", TYPE_BIGINT},
    [OWN_SECONDS] = {"seconds", TYPE_DOUBLE}, [OWN_CPU] = {"cpu_seconds", TYPE_DOUBLE},
    [OWN_ERROR] = {"error", TYPE_STRING},     [OWN_TRACEBACK] = {"traceback", TYPE_STRING},
    [OWN_STDOUT] = {"stdout", TYPE_STRING},   [OWN_STDERR] = {"stderr", TYPE_STRING},
    [OWN_PATH] = {"path", TYPE_STRING},       [OWN_RUN] = {"run", TYPE_STRING},
    [OWN_TASKS] = {"tasks", TYPE_BIGINT},     [OWN_SUCCEEDED] = {"succeeded", TYPE_BIGINT},
    [OWN_FAILED] = {"failed", TYPE_BIGINT},   [OWN_WALL] = {"wall_seconds", TYPE_DOUBLE},
};

struct viewer {
    struct results *results;
    struct sheet *sheet;
    size_t positions[OWN_COUNT]; /* from 1; 0 for a column that the view lacks */
    struct buffer loaded, encoded;
    size_t task, attempt; /* the last that the logs showed */
    const char *figure_dir;
};

static void number_set(struct viewer *viewer, enum own own, double number)
{
    if (viewer->positions[own])
        sheet_set_number(viewer->sheet, viewer->positions[own] - 1, number);
}

/* Empty text stays null. */
static void text_set(struct viewer *viewer, enum own own, struct bytes text)
{
    if (viewer->positions[own] && text.size)
        sheet_set_text(viewer->sheet, viewer->positions[own] - 1, text);
}

static void attempt_set(struct viewer *viewer, const struct attempt *attempt)
{
    number_set(viewer, OWN_SECONDS, attempt->seconds);
    number_set(viewer, OWN_CPU, attempt->cpu_seconds);
    text_set(viewer, OWN_ERROR, attempt->error);
    text_set(viewer, OWN_TRACEBACK, attempt->traceback);
}

static int rows_add(struct viewer *viewer, const struct call_receipt *receipt, size_t rows,
                    struct error *err)
{
    TRY(sheet_add_rows(viewer->sheet, rows, err));
    number_set(viewer, OWN_TASK, (double)receipt->task + 1);
    text_set(viewer, OWN_INPUT, receipt->label);
    number_set(viewer, OWN_ATTEMPTS, (double)receipt->attempt_count);
    return 0;
}

/* Returns 1, or 0 for a task that has no value. */
static int value_load(struct viewer *viewer, const struct call_receipt *receipt,
                      struct value *value, struct error *err)
{
    bool is_command = !viewer->results->spec.function.path;
    if (receipt->has_failed && !is_command)
        return 0;
    struct buffer *loaded = &viewer->loaded;
    TRY(results_load(viewer->results, is_command ? receipt->last.out : receipt->value, loaded,
                     err));
    if (is_command) {
        viewer->encoded.size = 0;
        value_put_output(&viewer->encoded, buffer_bytes(loaded));
    }
    return value_open(value, buffer_bytes(is_command ? &viewer->encoded : loaded), err) < 0 ? -1
                                                                                            : 1;
}

static int value_survey(void *arg, const struct call_receipt *receipt, struct error *err)
{
    struct viewer *viewer = arg;
    struct value value;
    int found = value_load(viewer, receipt, &value, err);
    return found > 0 ? sheet_survey(viewer->sheet, value, err) : found;
}

static int task_add(void *arg, const struct call_receipt *receipt, struct error *err)
{
    struct viewer *viewer = arg;
    struct value value;
    int found = viewer->positions[OWN_VALUES] ? value_load(viewer, receipt, &value, err) : 0;
    TRY(found);
    TRY(rows_add(viewer, receipt, found ? value.rows : viewer->positions[OWN_TASK] > 0, err));
    attempt_set(viewer, &receipt->last);
    return found ? sheet_set_value(viewer->sheet, value, err) : 0;
}

static int log_add(void *arg, const struct call_receipt *receipt, struct error *err)
{
    struct viewer *viewer = arg;
    viewer->attempt = receipt->task == viewer->task ? viewer->attempt : 0;
    viewer->task = receipt->task;
    for (struct wire in = wire_open(receipt->attempts); in.rest.size;) {
        struct attempt attempt = attempt_get(&in);
        TRY(rows_add(viewer, receipt, 1, err));
        number_set(viewer, OWN_ATTEMPT, (double)++viewer->attempt);
        attempt_set(viewer, &attempt);
        TRY(results_load(viewer->results, attempt.out, &viewer->loaded, err));
        text_set(viewer, OWN_STDOUT, buffer_bytes(&viewer->loaded));
        TRY(results_load(viewer->results, attempt.err, &viewer->loaded, err));
        text_set(viewer, OWN_STDERR, buffer_bytes(&viewer->loaded));
    }
    return 0;
}

/* The names are those that fairway_runner/apply.py gives. */
static int figures_add(void *arg, const struct call_receipt *receipt, struct error *err)
{
    struct viewer *viewer = arg;
    for (size_t figure = 1; figure <= receipt->figures; figure++) {
        TRY(rows_add(viewer, receipt, 1, err));
        viewer->loaded.size = 0;
        buffer_format(&viewer->loaded, "%s/task-%zu-%zu.png", viewer->figure_dir, receipt->task + 1,
                      figure);
        text_set(viewer, OWN_PATH, buffer_bytes(&viewer->loaded));
    }
    return 0;
}

static int summary_add(struct viewer *viewer, struct error *err)
{
    const struct results *results = viewer->results;
    TRY(sheet_add_rows(viewer->sheet, 1, err));
    text_set(viewer, OWN_RUN, bytes_of(results->latest_run));
    if (results->is_counted)
        number_set(viewer, OWN_TASKS, (double)results->count);
    number_set(viewer, OWN_SUCCEEDED, (double)results->succeeded);
    number_set(viewer, OWN_FAILED, (double)results->failed);
    number_set(viewer, OWN_WALL, (double)(int64_t)(results->wall_seconds * 1e3) / 1e3);
    number_set(viewer, OWN_CPU, (double)(int64_t)(results->cpu_seconds * 1e3) / 1e3);
    return 0;
}

struct view_layout {
    const char *name;
    receipt_visitor add; /* NULL for the summary */
    enum own columns[OWN_COUNT];
};

#define TASK_COLUMNS \
    OWN_TASK, OWN_INPUT, OWN_ATTEMPTS, OWN_SECONDS, OWN_CPU, OWN_ERROR, OWN_TRACEBACK

static const struct view_layout layouts[] = {
    [VIEW_VALUES] = {"values", task_add, {OWN_TASK, OWN_INPUT, OWN_VALUES, OWN_ERROR}},
    [VIEW_TASKS] = {"tasks", task_add, {TASK_COLUMNS}},
    [VIEW_LOGS] = {"logs",
                   log_add,
                   {OWN_TASK, OWN_INPUT, OWN_ATTEMPT, OWN_SECONDS, OWN_ERROR, OWN_STDOUT,
                    OWN_STDERR, OWN_TRACEBACK}},
    [VIEW_SUMMARY] = {"summary",
                      NULL,
                      {OWN_RUN, OWN_TASKS, OWN_SUCCEEDED, OWN_FAILED, OWN_WALL, OWN_CPU}},
    [VIEW_FIGURES] = {"figures", figures_add, {OWN_TASK, OWN_INPUT, OWN_PATH}},
    [VIEW_PICKLES] = {"pickles", task_add, {TASK_COLUMNS, OWN_VALUES}},
};

/* apply's values name their own groups and indices. */
static const struct view_layout apply_values = {"values", task_add, {OWN_VALUES}};

int view_parse(const char *name, enum view *view, struct error *err)
{
    for (*view = 0; *view < COUNT_OF(layouts); ++*view)
        if (strcmp(name, layouts[*view].name) == 0)
            return 0;
    error_set(err, ERROR_USAGE, "there is no view %s", quoted_text(bytes_of(name)).text);
    return error_hint(err, "choose values, tasks, logs, summary or figures");
}

static int viewer_print(struct viewer *viewer, const struct view_layout *layout, struct error *err)
{
    for (const enum own *own = layout->columns; *own != OWN_END; own++) {
        if (*own == OWN_VALUES)
            TRY(results_visit(viewer->results, false, value_survey, viewer, err));
        viewer->positions[*own] =
            1 + (*own == OWN_VALUES
                     ? 0
                     : sheet_declare(viewer->sheet, owns[*own].name, owns[*own].type));
    }
    TRY(sheet_start(viewer->sheet, err));
    TRY(layout->add
            ? results_visit(viewer->results, layout->add == log_add, layout->add, viewer, err)
            : summary_add(viewer, err));
    return sheet_finish(viewer->sheet, err);
}

int view_print(struct results *results, enum view view, struct print_target target,
               struct error *err)
{
    struct viewer viewer = {
        results, sheet_create(target, view == VIEW_PICKLES),
        .figure_dir = work_figure_dir(&results->arena, results->work, results->spec.figure_dir)};
    int result = viewer_print(
        &viewer, view == VIEW_VALUES && results->spec.apply ? &apply_values : &layouts[view], err);
    sheet_destroy(viewer.sheet);
    buffer_release(&viewer.loaded);
    buffer_release(&viewer.encoded);
    return result;
}
