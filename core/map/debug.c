#include "core/map/debug.h"

#include "core/map/inputs.h"
#include "core/map/receipt.h"
#include "core/map/user_task.h"

static int task_run(struct bytes context, struct bytes task, struct buffer *result,
                    struct error *err)
{
    atomic_bool stop = false;
    struct task_env env = {.stop = &stop, .children = &(struct child_usage){0}};
    void *state = user_task_kind.open(context, &env, err);
    if (!state)
        return -1;
    int status = user_task_kind.run(state, task, result, err);
    user_task_kind.close(state);
    TRY(status);
    struct call_receipt receipt;
    TRY(call_receipt_get(&receipt, buffer_bytes(result), err));
    if (!receipt.has_failed)
        return 0;
    return error_set(err, ERROR_FAILED, "the first task failed: %.*s\n%.*s",
                     BYTES_ARG(receipt.last.error), BYTES_ARG(receipt.last.traceback));
}

static int first_run(struct map_spec spec, struct stored_inputs *inputs, struct error *err)
{
    if (!inputs->count)
        return error_set(err, ERROR_USAGE, "there is no input to debug with");
    struct request request = {.kind = REQUEST_CALL};
    TRY(record_read(&inputs->reader, inputs->offsets[0], &request.payload, err));
    struct buffer encoded = {0}, context = {0}, task = {0}, result = {0};
    spec.max_retry = 0;
    spec.timeout = 0;
    map_spec_put(&encoded, &spec);
    user_context_put(&context, &(struct user_context){.spec = buffer_bytes(&encoded)});
    user_task_put(&task, &request);
    int status = task_run(buffer_bytes(&context), buffer_bytes(&task), &result, err);
    buffer_release(&encoded);
    buffer_release(&context);
    buffer_release(&task);
    buffer_release(&result);
    return status;
}

int map_debug(const struct map_spec *spec, const char *work, struct error *err)
{
    struct stored_inputs inputs;
    int result = stored_inputs_open(&inputs, work, err);
    if (result == 0)
        result = first_run(*spec, &inputs, err);
    stored_inputs_close(&inputs);
    return result;
}
