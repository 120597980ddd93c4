#include "core/ingest/convert/convert_task.h"

#include "core/ingest/convert/bookmark.h"
#include "core/ingest/convert/conversion.h"
#include "core/ingest/convert/filler.h"
#include "core/ingest/convert/stager.h"

struct converter {
    struct arena arena;
    const struct task_env *env;
    struct convert_context context;
    struct interner *filters;
    struct input_reader *reader;
    struct reject_log rejects;

    /* These last while tasks bring censuses of the same shape. */
    struct buffer census;
    struct shape *shape;
    struct table_layout layout;
    struct stager *stager;
    struct filler filler;

    struct bookmark bookmark;

    /* The task in hand. */
    struct part part;
    size_t part_count;
    uint64_t bad_rows;
    bool has_fault; /* the last part ended at malformed text or a bad value */
    struct interner evidence_set;
    struct buffer parts, scratch;
    struct buffer files; /* struct input_file, by portion */
};

void convert_context_put(struct buffer *out, const struct convert_context *context)
{
    table_config_put(out, context->table);
    wire_put_string(out, context->staging_dir);
    wire_put(out, context->sync_staging);
    wire_put(out, context->shape_is_final);
    wire_put(out, context->has_spare_slots);
    wire_put(out, context->filter_count);
    for (size_t i = 0; i < context->filter_count; i++) {
        wire_put(out, context->filters[i].count);
        for (uint32_t item = 0; item < context->filters[i].count; item++)
            wire_put_bytes(out, context->filters[i].items[item]);
    }
}

static int context_get(struct converter *converter, struct bytes encoded, struct error *err)
{
    struct convert_context *context = &converter->context;
    struct wire in = wire_open(encoded);
    context->table = table_config_get(&in, &converter->arena);
    context->staging_dir = wire_get_string(&in);
    context->sync_staging = wire_get(&in);
    context->shape_is_final = wire_get(&in);
    context->has_spare_slots = wire_get(&in);
    context->filter_count = wire_get_count(&in);
    converter->filters =
        arena_new(&converter->arena, context->filter_count, sizeof(struct interner));
    for (size_t i = 0; i < context->filter_count; i++) {
        for (size_t count = wire_get_count(&in); count > 0; count--)
            interner_add(&converter->filters[i], wire_get_bytes(&in));
    }
    return wire_check(&in, "the conversion's context", err);
}

void convert_task_put(struct buffer *out, struct bytes census, size_t filter)
{
    wire_put_bytes(out, census);
    wire_put(out, filter);
}

static int quarantine_row(void *arg, uint64_t line, const char *cause, struct bytes row,
                          struct error *err)
{
    struct converter *converter = arg;
    uint64_t limit = converter->context.table->read.max_bad_rows;
    if (!converter->part.first_bad_line)
        converter->part.first_bad_line = line;
    if (++converter->bad_rows > limit) {
        converter->filler.fault_line = line;
        return too_many_bad_rows(limit, cause, err);
    }
    return reject_log_add(&converter->rejects,
                          &(struct reject){converter->part_count, line, NULL, cause, row}, err);
}

static void drop_shape(struct converter *converter)
{
    binding_destroy(converter->filler.binding);
    stager_destroy(converter->stager);
    shape_destroy(converter->shape);
    converter->filler.binding = NULL;
    converter->stager = NULL;
    converter->shape = NULL;
}

static void converter_close(void *state)
{
    struct converter *converter = state;
    drop_shape(converter);
    filler_release(&converter->filler);
    reject_log_release(&converter->rejects);
    input_reader_destroy(converter->reader);
    for (size_t i = 0; i < converter->context.filter_count; i++)
        interner_release(&converter->filters[i]);
    interner_release(&converter->evidence_set);
    bookmark_close(&converter->bookmark);
    buffer_release(&converter->census);
    buffer_release(&converter->parts);
    buffer_release(&converter->files);
    buffer_release(&converter->scratch);
    arena_release(&converter->arena);
    free(converter);
}

static void *converter_open(struct bytes context, const struct task_env *env, struct error *err)
{
    struct converter *converter = memory_new(1, sizeof *converter);
    converter->env = env;
    if (context_get(converter, context, err) < 0) {
        converter_close(converter);
        return NULL;
    }
    converter->reader = input_reader_create(
        converter->context.table, (struct input_reader_options){.on_bad_row = quarantine_row,
                                                                .arg = converter,
                                                                .memory_bytes = env->memory_bytes,
                                                                .stop = env->stop});
    converter->rejects.staging_dir = converter->context.staging_dir;
    converter->filler.reader = converter->reader;
    converter->filler.rejects = &converter->rejects;
    converter->filler.shape_is_final = converter->context.shape_is_final;
    return converter;
}

static int adopt_shape(struct converter *converter, struct shape *shape, struct error *err)
{
    const struct convert_context *context = &converter->context;
    if (converter->shape && digest_equal(converter->shape->digest, shape->digest)) {
        shape_take_evidence(converter->shape, shape);
        shape_destroy(shape);
        return 0;
    }
    drop_shape(converter);
    converter->shape = shape;
    converter->layout = (struct table_layout){{shape->schema.fields, shape->stored_count},
                                              context->table->output,
                                              context->staging_dir,
                                              context->sync_staging};
    converter->stager = stager_create(context->table, shape->schema, &converter->layout, err);
    if (!converter->stager)
        return -1;
    converter->filler.batch = stager_batch(converter->stager);
    converter->filler.binding = binding_create(context->table, shape, err);
    return converter->filler.binding ? 0 : -1;
}

static int use_census(struct converter *converter, struct bytes encoded, struct error *err)
{
    if (bytes_equal(encoded, buffer_bytes(&converter->census)))
        return 0;
    converter->census.size = 0;
    buffer_append(&converter->census, encoded.data, encoded.size);
    struct census census = {0};
    int result = census_merge(&census, encoded, err);
    if (result == 0)
        result = adopt_shape(converter, shape_create(converter->context.table, &census), err);
    census_release(&census);
    return result;
}

static int read_rows(struct converter *converter, const char *path, struct error *err)
{
    struct filler *filler = &converter->filler;
    struct row_block block;
    int found = 0;
    while ((found = input_reader_next(converter->reader, &block, err)) > 0) {
        TRY(task_check_stop(converter->env, err));
        TRY(binding_follow(filler->binding, converter->reader, path, converter->part.member, err));
        TRY(filler_add_block(filler, &block, err));
        converter->part.rows += block.rows;
        if (filler->outgrown)
            stager_drop_rows(converter->stager);
        else
            TRY(stager_add_rows(converter->stager, block.rows, block.lines, &filler->fault_line,
                                err));
    }
    return found;
}

/* Also after a fault, since the master needs to know where the part began. */
static int end_part(struct converter *converter, bool is_bound, struct error *err)
{
    struct part *part = &converter->part;
    converter->scratch.size = 0;
    if (is_bound)
        binding_put_evidence(converter->filler.binding, &converter->scratch);
    else
        census_put(&converter->scratch, NULL, 0);
    part->evidence = interner_add(&converter->evidence_set, buffer_bytes(&converter->scratch));
    part->bad_values = converter->filler.bad_values;
    if (converter->filler.fault_line)
        part->progress.error_line = converter->filler.fault_line;
    TRY(stager_end_part(converter->stager, part, err));
    part_put(&converter->parts, part);
    converter->part_count++;
    return 0;
}

static int convert_member(struct converter *converter, struct source *source, const char *path,
                          struct span span, struct error *err)
{
    struct filler *filler = &converter->filler;
    struct part *part = &converter->part;
    filler->part = converter->part_count;
    filler->bad_values = 0;
    if (converter->context.has_spare_slots)
        source_read_ahead(source);
    int result = input_reader_start(converter->reader, source, span, err);
    if (result == 0) {
        result = binding_start(filler->binding, converter->reader, path, part->member, err);
        /* The lines passed so far end with the header. */
        filler->fault_line = result < 0 ? input_reader_progress(converter->reader)->lines : 0;
    }
    bool is_bound = result == 0;
    if (is_bound)
        result = read_rows(converter, path, err);
    part->progress = *input_reader_progress(converter->reader);
    if (result < 0 && err->kind != ERROR_DATA)
        return -1;
    TRY(end_part(converter, is_bound, err));
    converter->has_fault = result < 0;
    return result;
}

static int convert_portion(struct converter *converter, const struct portion *portion,
                           uint32_t position, const struct input_file *file, struct error *err)
{
    struct bookmark *bookmark = &converter->bookmark;
    const struct table_config *table = converter->context.table;
    int found = bookmark_open(bookmark, table, file, portion->first_member, err) < 0 ? -1 : 1;
    struct source *source = bookmark->source;
    struct member member = {0};
    uint64_t end = (uint64_t)portion->first_member + portion->member_count;
    while (found > 0 && bookmark->next_member < end &&
           (found = source_next(source, &member, err)) > 0) {
        converter->part = (struct part){.portion = position, .member = member.name};
        if (bookmark->next_member++ >= portion->first_member)
            found = convert_member(converter, source, file->path, portion->span, err) < 0 ? -1 : 1;
    }
    if (found < 0 && err->kind == ERROR_DATA && !converter->has_fault)
        place_error(table, file->path, NULL, 0, err);
    /* A file that is being written looks malformed, so this cause goes first. */
    if (source && (found >= 0 || err->kind == ERROR_DATA) &&
        source_check_unchanged(source, err) < 0)
        found = -1;
    if (found <= 0 || !member.name)
        bookmark_close(bookmark);
    return found < 0 ? -1 : 0;
}

static void announce_files(struct converter *converter, struct wire in)
{
    struct buffer *files = &converter->files;
    for (files->size = 0; in.rest.size && !in.broken;) {
        struct input_file file;
        portion_get(&in, &(struct portion){0}, &file);
        buffer_append(files, &file, sizeof file);
    }
    input_reader_expect(
        converter->reader,
        (struct input_list){(void *)files->data, files->size / sizeof(struct input_file)});
}

static int convert_portions(struct converter *converter, struct wire *in, struct error *err)
{
    announce_files(converter, *in);
    for (uint32_t position = 0; in->rest.size; position++) {
        struct portion portion = {0};
        struct input_file file;
        portion_get(in, &portion, &file);
        TRY(wire_check(in, "a convert task", err));
        TRY(convert_portion(converter, &portion, position, &file, err));
    }
    return 0;
}

static int end_task(struct converter *converter, struct error *fault, struct buffer *result,
                    struct error *err)
{
    struct outcome outcome = {
        .shape = converter->shape->digest,
        .staged = !fault && !converter->filler.outgrown,
        .fault = fault,
        .max_bad_rows = converter->context.table->read.max_bad_rows,
        .part_count = converter->part_count,
    };
    converter->scratch.size = 0;
    TRY(stager_end_task(converter->stager, outcome.staged, &converter->scratch, err));
    TRY(reject_log_finish(&converter->rejects, converter->context.sync_staging,
                          &outcome.rejects_file, err));
    outcome.receipt = buffer_bytes(&converter->scratch);
    outcome_put(result, &outcome, buffer_bytes(&converter->parts), &converter->evidence_set,
                stager_partitions(converter->stager));
    return 0;
}

static int converter_run(void *state, struct bytes task, struct buffer *result, struct error *err)
{
    struct converter *converter = state;
    struct wire in = wire_open(task);
    TRY(use_census(converter, wire_get_bytes(&in), err));
    size_t filter = wire_get(&in);
    stager_begin_task(converter->stager, filter ? &converter->filters[filter - 1] : NULL);
    interner_release(&converter->evidence_set);
    converter->parts.size = converter->part_count = converter->bad_rows = 0;
    converter->filler.outgrown = converter->has_fault = false;
    converter->filler.fault_line = 0;

    if (convert_portions(converter, &in, err) == 0)
        return end_task(converter, NULL, result, err);
    struct error fault = *err;
    return converter->has_fault && fault.kind == ERROR_DATA
               ? end_task(converter, &fault, result, err)
               : -1;
}

const struct task_kind convert_task_kind = {"convert", converter_open, converter_run,
                                            converter_close};
