#include "core/map/user_task.h"

#include <math.h>
#include <signal.h>

#include "core/base/clock.h"
#include "core/map/inputs.h"
#include "core/map/receipt.h"
#include "core/map/work.h"
#include "core/schedule/stop_signal.h"

#define SIGNAL_LAG_SECONDS 0.1

enum { STDERR_TAIL_BYTES = 2000 };

struct slot {
    struct map_spec spec;
    const char *work;
    const struct task_env *env;
    struct child child;
    struct python python;
    struct spool value;
    struct buffer label, error, traceback, attempts, argv;
    struct arena arena;
};

/* One attempt, while it runs. Its error and traceback are in the slot. */
struct trial {
    struct request request;
    double start, cpu_seconds;
    size_t figures;
    int signal;
};

void user_context_put(struct buffer *out, const struct user_context *context)
{
    wire_put_bytes(out, context->spec);
    wire_put_string(out, context->work);
    wire_put_string(out, context->staging_dir);
    wire_put_string(out, context->figure_dir);
    wire_put(out, context->has_rivals);
}

void user_task_put(struct buffer *out, const struct request *request)
{
    wire_put(out, request->kind);
    wire_put(out, request->number);
    buffer_append(out, request->payload.data, request->payload.size);
}

static void slot_close(void *state)
{
    struct slot *slot = state;
    python_release(&slot->python);
    child_release(&slot->child);
    spool_release(&slot->value);
    struct buffer *buffers[] = {&slot->label, &slot->error, &slot->traceback, &slot->attempts,
                                &slot->argv};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_release(buffers[i]);
    arena_release(&slot->arena);
    free(slot);
}

static void *slot_open(struct bytes context, const struct task_env *env, struct error *err)
{
    struct slot *slot = memory_new(1, sizeof *slot);
    struct wire in = wire_open(context);
    struct bytes spec = wire_get_bytes(&in);
    slot->env = env;
    slot->value.work = slot->work = wire_get_string(&in);
    child_init(&slot->child, slot->work, env->stop);
    slot->python = (struct python){.child = &slot->child, .spec = &slot->spec};
    slot->python.imports_dir = slot->work ? work_imports_dir(&slot->arena, slot->work) : NULL;
    slot->python.staging_dir = wire_get_string(&in);
    slot->python.figure_dir = wire_get_string(&in);
    slot->python.has_rivals = wire_get(&in);
    if (map_spec_get(&slot->spec, spec, &slot->arena, err) == 0)
        return slot;
    slot_close(slot);
    return NULL;
}

static double trial_deadline(const struct slot *slot, const struct trial *trial)
{
    return slot->spec.timeout > 0 ? trial->start + slot->spec.timeout : INFINITY;
}

static void death_note(struct slot *slot, struct trial *trial, bool is_late, const char *subject)
{
    struct process_exit exit = slot->child.process.exit;
    if (is_late)
        buffer_format(&slot->error, "timed out after %g s", slot->spec.timeout);
    else
        buffer_format(&slot->error, "%s%s", subject, process_exit_text(exit).text);
    trial->signal = is_late ? 0 : exit.signal;
}

static int command_try(struct slot *slot, struct trial *trial, struct error *err)
{
    struct bytes words = trial->request.payload;
    slot->argv.size = 0;
    for (const char *word = words.data; word < words.data + words.size; word += strlen(word) + 1)
        buffer_append(&slot->argv, (const void *)&word, sizeof word);
    buffer_append(&slot->argv, (const void *)&(char *){NULL}, sizeof(char *));
    struct process_options options = {.argv = (const char **)(void *)slot->argv.data,
                                      .folder = slot->spec.folder};
    if (child_start(&slot->child, options, err) < 0) {
        buffer_format(&slot->error, "%s", err->message);
        return err->kind == ERROR_FAILED ? 0 : -1;
    }
    int event = child_await(&slot->child, trial_deadline(slot, trial), err);
    TRY(event);
    trial->cpu_seconds = slot->child.process.exit.cpu_seconds;
    if (event == CHILD_LATE || slot->child.process.exit.code)
        death_note(slot, trial, event == CHILD_LATE, "");
    return 0;
}

/* The time limit is for the user's function: not for loading it, nor for reading its rows. */
static int function_try(struct slot *slot, struct trial *trial, struct error *err)
{
    struct reply reply;
    TRY(python_prepare(&slot->python, err));
    trial->start = clock_now();
    python_send(&slot->python, &trial->request);
    double deadline = slot->spec.apply ? INFINITY : trial_deadline(slot, trial);
    TRY(python_receive(&slot->python, deadline, &slot->value, &reply, err));
    if (reply.kind == REPLY_STARTED) {
        slot->label.size = 0;
        buffer_append(&slot->label, reply.text.data, reply.text.size);
        deadline = trial_deadline(slot, trial) + (clock_now() - trial->start);
        TRY(python_receive(&slot->python, deadline, &slot->value, &reply, err));
    }
    trial->cpu_seconds = reply.cpu_seconds;
    trial->figures = reply.number;
    if (reply.kind == REPLY_RAISED) {
        struct bytes line = reply_take_line(&reply);
        buffer_append(&slot->error, line.data, line.size);
        buffer_append(&slot->traceback, reply.text.data, reply.text.size);
    } else if (reply.kind == REPLY_REFUSED) {
        return python_explain(&slot->python, &reply, "call the function", err);
    } else if (reply.kind != REPLY_DONE) {
        death_note(slot, trial, reply.kind == REPLY_LATE, "Python ");
    }
    return 0;
}

/* Slurm signals every process of a job. A task that dies of that has not failed. */
static int shared_signal_check(const struct slot *slot, int signal, struct error *err)
{
    if (signal != SIGTERM && signal != SIGUSR1)
        return 0;
    do {
        clock_sleep(SIGNAL_LAG_SECONDS);
        TRY(task_check_stop(slot->env, err));
    } while (stop_signal_received() == signal);
    return 0;
}

static int attempt_make(struct slot *slot, struct request request, struct call_receipt *receipt,
                        struct error *err)
{
    struct trial trial = {request, .start = clock_now()};
    slot->error.size = slot->traceback.size = 0;
    TRY((slot->spec.function.path ? function_try : command_try)(slot, &trial, err));
    struct attempt attempt = {clock_now() - trial.start, trial.cpu_seconds,
                              .error = buffer_bytes(&slot->error)};
    TRY(shared_signal_check(slot, trial.signal, err));
    TRY(spool_take(&slot->child.out, &attempt.out, err));
    TRY(spool_take(&slot->child.err, &attempt.err, err));
    TRY(spool_take(&slot->value, &receipt->value, err));
    slot->env->children->cpu_seconds += trial.cpu_seconds;
    slot->env->children->peak_memory = slot->child.process.exit.peak_memory_bytes;
    receipt->figures = trial.figures;
    receipt->has_failed = attempt.error.size;
    if (receipt->has_failed) {
        receipt->value.size = 0;
        size_t tail = slot->traceback.size ? 0 : MIN(attempt.err.size, STDERR_TAIL_BYTES);
        TRY(blob_read(slot->work, attempt.err, attempt.err.size - tail, tail, &slot->traceback,
                      err));
    }
    attempt.traceback = buffer_bytes(&slot->traceback);
    attempt_put(&slot->attempts, &attempt);
    return 0;
}

static int call_run(struct slot *slot, struct request request, struct buffer *result,
                    struct error *err)
{
    struct stored_input input = stored_input_get(request.payload);
    struct call_receipt receipt = {.task = request.number};
    request.payload = input.payload;
    slot->label.size = slot->attempts.size = 0;
    do {
        TRY(task_check_stop(slot->env, err));
        /* The start matters to a time limit, and to name a task whose last attempt crashes. */
        if (slot->spec.apply &&
            (slot->spec.timeout > 0 || receipt.attempt_count == slot->spec.max_retry))
            request.payload = WATCHED_CALL;
        TRY(attempt_make(slot, request, &receipt, err));
    } while (receipt.has_failed && receipt.attempt_count++ < slot->spec.max_retry);
    receipt.label = slot->spec.apply ? buffer_bytes(&slot->label) : input.label;
    receipt.attempts = buffer_bytes(&slot->attempts);
    call_receipt_put(result, &receipt);
    return 0;
}

static int step_run(struct slot *slot, const struct request *request, struct buffer *result,
                    struct error *err)
{
    struct reply reply;
    TRY(python_prepare(&slot->python, err));
    python_send(&slot->python, request);
    TRY(python_receive(&slot->python, INFINITY, NULL, &reply, err));
    if (reply.kind != REPLY_DONE)
        return python_explain(&slot->python, &reply, "read the table", err);
    wire_put(result, reply.number);
    return 0;
}

static int slot_run(void *state, struct bytes task, struct buffer *result, struct error *err)
{
    struct wire in = wire_open(task);
    struct request request = {.kind = (enum request_kind)wire_get(&in)};
    request.number = wire_get(&in);
    request.payload = in.rest;
    if (in.broken)
        return error_set(err, ERROR_SYSTEM, "cannot read a task's input");
    return request.kind == REQUEST_CALL ? call_run(state, request, result, err)
                                        : step_run(state, &request, result, err);
}

const struct task_kind user_task_kind = {
    .name = "user", .open = slot_open, .run = slot_run, .close = slot_close};
