#include "core/ingest/assemble/step.h"

static struct digest phase_identity(const struct phase *phase, struct table_layout layout,
                                    const struct assembly *assembly)
{
    struct buffer bytes = {0};
    layout.sync_staging = false; /* a run may resume on another engine */
    wire_put(&bytes, STAGING_VERSION);
    buffer_append(&bytes, &phase->identity, sizeof phase->identity);
    wire_put_string(&bytes, phase->kind->name);
    table_layout_put(&bytes, &layout);
    wire_put_string(&bytes, assembly->tree_dir);
    struct digest identity = digest_bytes(buffer_bytes(&bytes));
    for (size_t i = 0; i < phase->task_count; i++) {
        bytes.size = 0;
        buffer_append(&bytes, &identity, sizeof identity);
        phase->describe(phase->arg, i, &bytes);
        identity = digest_bytes(buffer_bytes(&bytes));
    }
    buffer_release(&bytes);
    return identity;
}

int assembly_step_run(struct pool *pool, const struct assembly *assembly, const char *verb,
                      struct phase phase, struct error *err)
{
    if (!phase.task_count)
        return 0;
    struct buffer context = {0};
    table_layout_put(&context, assembly->layout);
    wire_put_string(&context, assembly->tree_dir);
    wire_put_string(&context, assembly->draft_dir);
    char *label = string_format("%s: %s", assembly->table_name, verb);
    phase.label = label;
    phase.context = buffer_bytes(&context);
    phase.identity = phase_identity(&phase, *assembly->layout, assembly);
    int result = pool_run(pool, &phase, err);
    free(label);
    buffer_release(&context);
    return result;
}

void *step_worker_open(struct bytes context, const struct task_env *env, struct error *err)
{
    struct step_worker *worker = memory_new(1, sizeof *worker);
    struct wire in = wire_open(context);
    worker->env = env;
    worker->layout = table_layout_get(&in, &worker->arena);
    worker->tree_dir = wire_get_string(&in);
    worker->draft_dir = wire_get_string(&in);
    worker->reader.staging.staging_dir = worker->layout.staging_dir;
    worker->batch = batch_create(worker->layout.stored);
    if (wire_check(&in, "the description of a table", err) < 0) {
        step_worker_close(worker);
        return NULL;
    }
    return worker;
}

void step_worker_close(void *state)
{
    struct step_worker *worker = state;
    piece_reader_release(&worker->reader);
    piece_writer_release(&worker->writer);
    batch_destroy(worker->batch);
    buffer_release(&worker->bytes);
    arena_release(&worker->arena);
    free(worker);
}

struct piece_writer *step_worker_pieces(struct step_worker *worker, bool encodes)
{
    if (!worker->writer.staging.layout)
        piece_writer_init(&worker->writer, &worker->layout, encodes);
    return &worker->writer;
}
