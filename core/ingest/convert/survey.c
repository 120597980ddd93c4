#include "core/ingest/convert/survey.h"

#include "core/ingest/convert/binding.h"
#include "core/ingest/convert/conversion.h"
#include "core/ingest/convert/portion.h"
#include "core/table/column_parse.h"

enum {
    SAMPLED_MEMBERS = 4,
    SAMPLED_CELLS = 1 << 17, /* in all, however many the inputs */
    MIN_SAMPLED_ROWS = 16,
    MAX_SAMPLED_ROWS = 1000,
    MAX_INPUTS_PER_TASK = 64,
};

struct surveyor {
    struct arena arena;
    const struct task_env *env;
    const struct table_config *table;
    bool every_member;
    size_t cells_per_member;
    struct shape *shape;
    struct binding *binding;
    struct input_reader *reader;
    struct census found;
    struct input_file files[MAX_INPUTS_PER_TASK];
    struct buffer cells, present, sizes, evidence;
};

static int pass_bad_row(void *arg, uint64_t line, const char *cause, struct bytes row,
                        struct error *err)
{
    (void)arg, (void)line, (void)row;
    return error_set(err, ERROR_DATA, "%s", cause);
}

static void surveyor_close(void *state)
{
    struct surveyor *surveyor = state;
    input_reader_destroy(surveyor->reader);
    binding_destroy(surveyor->binding);
    shape_destroy(surveyor->shape);
    census_release(&surveyor->found);
    buffer_release(&surveyor->cells);
    buffer_release(&surveyor->present);
    buffer_release(&surveyor->sizes);
    buffer_release(&surveyor->evidence);
    arena_release(&surveyor->arena);
    free(surveyor);
}

static void *surveyor_open(struct bytes context, const struct task_env *env, struct error *err)
{
    struct surveyor *surveyor = memory_new(1, sizeof *surveyor);
    struct wire in = wire_open(context);
    surveyor->env = env;
    surveyor->table = table_config_get(&in, &surveyor->arena);
    surveyor->every_member = wire_get(&in);
    surveyor->cells_per_member = wire_get(&in);
    if (wire_check(&in, "the survey's context", err) == 0) {
        surveyor->shape = shape_create(surveyor->table, &surveyor->found);
        surveyor->reader = input_reader_create(
            surveyor->table, (struct input_reader_options){.on_bad_row = pass_bad_row,
                                                           .memory_bytes = env->memory_bytes,
                                                           .stop = env->stop,
                                                           .is_sampling = true});
        surveyor->binding = binding_create(surveyor->table, surveyor->shape, err);
    }
    if (surveyor->binding)
        return surveyor;
    surveyor_close(surveyor);
    return NULL;
}

static void sample_block(struct surveyor *surveyor, struct row_block block)
{
    struct binding *binding = surveyor->binding;
    struct cell *cells = (void *)buffer_reserve(&surveyor->cells, block.rows * sizeof *cells);
    uint8_t *present = (void *)buffer_reserve(&surveyor->present, block.rows);
    size_t rows = MAX(surveyor->cells_per_member / MAX(binding->text_count, 1), MIN_SAMPLED_ROWS);
    struct column_cells sample = {block.text, cells, MIN(block.rows, MIN(rows, MAX_SAMPLED_ROWS))};
    const struct type *types = input_reader_types(surveyor->reader);
    for (size_t i = 0; i < binding->text_count; i++) {
        if (!types && input_reader_cells(surveyor->reader, i, cells, present))
            binding_note_strings(binding, i);
        if (binding->bound[i].is_constant)
            continue;
        if (types)
            typing_add(&binding->found.columns[i].typing, types[i],
                       input_reader_values(surveyor->reader, i), block.rows);
        else
            column_survey(sample, present, binding_reading(binding, i), &surveyor->shape->notation,
                          &binding->found.columns[i].seen);
    }
}

static int sample_member(struct surveyor *surveyor, struct source *source, const char *path,
                         const char *member, struct error *err)
{
    struct binding *binding = surveyor->binding;
    struct row_block block;
    TRY(input_reader_start(surveyor->reader, source, (struct span){0, UINT64_MAX, true}, err));
    TRY(binding_start(binding, surveyor->reader, path, member, err));
    int found = input_reader_next(surveyor->reader, &block, err);
    if (found > 0) {
        TRY(binding_follow(binding, surveyor->reader, path, member, err));
        sample_block(surveyor, block);
    }
    for (size_t i = 0; i < binding->count; i++)
        census_add(&surveyor->found, binding->found.columns[i]);
    return found;
}

static int survey_members(struct surveyor *surveyor, struct source *source, const char *path,
                          struct survey *survey, struct error *err)
{
    struct member member;
    int found = 0;
    for (size_t i = 0; (found = source_next(source, &member, err)) > 0; i++) {
        const struct constant *constants = NULL;
        size_t count = 0;
        if (constants_find(surveyor->binding->constants, path, member.name, &constants, &count,
                           err) < 0)
            return member.name ? error_prefix(err, "%s", member.name) : -1;
        if ((i < SAMPLED_MEMBERS || surveyor->every_member) &&
            sample_member(surveyor, source, path, member.name, err) < 0) {
            if (err->kind != ERROR_DATA)
                return -1;
            survey->has_fault = true;
        }
        /* JSON has no header: any row may bring a new column. */
        survey->has_fault |= member.format == INPUT_JSON;
        survey->size += member.size;
        if (source_is_solid(source) && !surveyor->every_member)
            break;
        survey->splittable = i == 0 && input_reader_can_split(surveyor->reader);
        survey->member_count += !source_is_solid(source);
        wire_put(&surveyor->sizes, member.size);
        TRY(task_check_stop(surveyor->env, err));
    }
    return found < 0 ? -1 : 0;
}

static int survey_input(struct surveyor *surveyor, const struct input_file *file,
                        struct buffer *result, struct error *err)
{
    struct survey survey = {0};
    surveyor->sizes.size = 0;
    surveyor->evidence.size = 0;
    census_release(&surveyor->found);
    struct source *source = source_open(surveyor->table, file, err);
    int status = source ? survey_members(surveyor, source, file->path, &survey, err) : -1;
    source_destroy(source);
    if (status < 0)
        return err->kind == ERROR_DATA ? place_error(surveyor->table, file->path, NULL, 0, err)
                                       : -1;
    census_put(&surveyor->evidence, surveyor->found.columns, census_count(&surveyor->found));
    wire_put_bytes(result, buffer_bytes(&surveyor->evidence));
    wire_put(result, MAX(survey.size, file->size));
    wire_put(result, survey.has_fault);
    wire_put(result, survey.splittable);
    wire_put(result, survey.member_count);
    if (survey.member_count)
        buffer_append(result, surveyor->sizes.data, surveyor->sizes.size);
    return 0;
}

static int surveyor_run(void *state, struct bytes task, struct buffer *result, struct error *err)
{
    struct surveyor *surveyor = state;
    struct input_list inputs = {surveyor->files, 0};
    struct wire in = wire_open(task);
    while (in.rest.size && inputs.count < MAX_INPUTS_PER_TASK)
        inputs.files[inputs.count++] = input_file_get(&in);
    TRY(wire_check(&in, "a survey task", err));
    input_reader_expect(surveyor->reader, inputs);
    for (size_t i = 0; i < inputs.count; i++)
        TRY(survey_input(surveyor, &inputs.files[i], result, err));
    return 0;
}

const struct task_kind survey_task_kind = {"survey", surveyor_open, surveyor_run, surveyor_close};

struct survey_phase {
    const struct survey_request *request;
    size_t inputs_per_task;
    struct arena *arena;
    struct survey *surveys;
};

static size_t task_end(const struct survey_phase *phase, size_t index)
{
    return MIN((index + 1) * phase->inputs_per_task, phase->request->chosen_count);
}

static void describe_task(void *arg, size_t index, struct buffer *task)
{
    const struct survey_phase *phase = arg;
    for (size_t i = index * phase->inputs_per_task; i < task_end(phase, index); i++)
        input_file_put(task, &phase->request->inputs.files[phase->request->chosen[i]]);
}

static void name_task(void *arg, size_t index, struct buffer *out)
{
    const struct survey_phase *phase = arg;
    const struct survey_request *request = phase->request;
    place_put(out, request->table,
              request->inputs.files[request->chosen[index * phase->inputs_per_task]].path, NULL, 0);
}

static int commit_task(void *arg, size_t index, struct bytes result, struct error *err)
{
    const struct survey_phase *phase = arg;
    struct wire in = wire_open(result);
    for (size_t i = index * phase->inputs_per_task; i < task_end(phase, index); i++) {
        struct survey *survey = &phase->surveys[phase->request->chosen[i]];
        struct bytes seen = wire_get_bytes(&in);
        survey->done = true;
        survey->evidence =
            (struct bytes){arena_copy(phase->arena, seen.data, seen.size), seen.size};
        survey->size = wire_get(&in);
        survey->has_fault = wire_get(&in);
        survey->splittable = wire_get(&in);
        survey->member_count = wire_get_count(&in);
        uint64_t *sizes = arena_new(phase->arena, survey->member_count, sizeof *sizes);
        for (size_t member = 0; member < survey->member_count; member++)
            sizes[member] = wire_get(&in);
        survey->member_sizes = sizes;
    }
    return wire_check(&in, "a survey's result", err);
}

int survey_inputs(struct pool *pool, const struct survey_request *request, struct arena *arena,
                  struct survey *surveys, struct error *err)
{
    size_t count = request->chosen_count;
    if (count == 0)
        return 0;
    size_t per_task = MIN(count / (pool_slots(pool) * 4) + 1, MAX_INPUTS_PER_TASK);
    struct survey_phase state = {request, per_task, arena, surveys};
    struct buffer context = {0};
    table_config_put(&context, request->table);
    wire_put(&context, request->every_member);
    wire_put(&context, SAMPLED_CELLS / count);
    struct phase phase = {
        .label = arena_format(arena, "%s: survey", request->table->name),
        .kind = &survey_task_kind,
        .context = buffer_bytes(&context),
        .task_count = (count + per_task - 1) / per_task,
        .arg = &state,
        .describe = describe_task,
        .commit = commit_task,
        .name = name_task,
    };
    int result = pool_run(pool, &phase, err);
    buffer_release(&context);
    return result;
}
