#include "core/map/python.h"

#include "core/base/installation.h"

#include <errno.h>
#include <math.h>
#include <sys/socket.h>
#include <unistd.h>

#define EXIT_SECONDS 1.5

enum { READ_BYTES = 64 << 10, SHOWN_STDERR_BYTES = 2000 };

/* Both directions, in the machine's byte order. The text and then the body follow. */
struct message_header {
    uint32_t kind, text_size;
    uint64_t number, body_size;
    double cpu_seconds;
};

void python_send(struct python *python, const struct request *request)
{
    struct message_header header = {request->kind, .number = request->number,
                                    .body_size = request->payload.size};
    struct buffer *out = &python->request;
    out->size = 0;
    buffer_append(out, &header, sizeof header);
    buffer_append(out, request->payload.data, request->payload.size);
    ssize_t sent = 0;
    for (size_t at = 0; at < out->size && sent >= 0; at += (size_t)sent)
        sent = TEMP_FAILURE_RETRY(
            send(python->child->process.channel, out->data + at, out->size - at, MSG_NOSIGNAL));
}

/* Returns a child_event: CHILD_SPOKE once the inbox holds `size` bytes. */
static int inbox_fill(struct python *python, size_t size, double deadline, struct error *err)
{
    struct buffer *inbox = &python->inbox;
    while (inbox->size < size) {
        int event = child_await(python->child, deadline, err);
        if (event != CHILD_SPOKE)
            return event;
        ssize_t got = TEMP_FAILURE_RETRY(
            read(python->child->process.channel, buffer_reserve(inbox, READ_BYTES), READ_BYTES));
        if (got <= 0)
            return child_dismiss(python->child, EXIT_SECONDS, err) < 0 ? -1 : CHILD_ENDED;
        inbox->size += (size_t)got;
    }
    return CHILD_SPOKE;
}

static void inbox_drop(struct buffer *inbox, size_t size)
{
    inbox->size -= size;
    memmove(inbox->data, inbox->data + size, inbox->size);
}

static int message_receive(struct python *python, double deadline, struct spool *value,
                           struct reply *reply, struct error *err)
{
    struct buffer *inbox = &python->inbox;
    struct message_header header;
    int event = inbox_fill(python, sizeof header, deadline, err);
    if (event != CHILD_SPOKE)
        return event;
    memcpy(&header, inbox->data, sizeof header);
    if ((event = inbox_fill(python, sizeof header + header.text_size, INFINITY, err)) !=
        CHILD_SPOKE)
        return event;
    python->text.size = 0;
    buffer_append(&python->text, inbox->data + sizeof header, header.text_size);
    inbox_drop(inbox, sizeof header + header.text_size);
    for (uint64_t left = header.body_size, size; left; left -= size) {
        if ((event = inbox_fill(python, 1, INFINITY, err)) != CHILD_SPOKE)
            return event;
        size = MIN(left, inbox->size);
        if (value)
            TRY(spool_add(value, (struct bytes){inbox->data, size}, err));
        inbox_drop(inbox, size);
    }
    *reply =
        (struct reply){header.kind, header.number, header.cpu_seconds, buffer_bytes(&python->text)};
    return CHILD_SPOKE;
}

int python_receive(struct python *python, double deadline, struct spool *value, struct reply *reply,
                   struct error *err)
{
    int event = message_receive(python, deadline, value, reply, err);
    if (event == CHILD_SPOKE)
        return 0;
    python->is_ready = false;
    python->inbox.size = 0;
    *reply = (struct reply){event == CHILD_LATE ? REPLY_LATE : REPLY_DIED, .text = bytes_of("")};
    return event < 0 ? -1 : 0;
}

struct bytes reply_take_line(struct reply *reply)
{
    struct bytes text = reply->text;
    const char *end = memchr(text.data, '\n', text.size);
    size_t size = end ? (size_t)(end - text.data) : text.size;
    size_t taken = MIN(size + 1, text.size);
    reply->text = (struct bytes){text.data + taken, text.size - taken};
    return (struct bytes){text.data, size};
}

int python_explain(struct python *python, const struct reply *reply, const char *what,
                   struct error *err)
{
    struct reply rest = *reply;
    struct bytes line = reply_take_line(&rest);
    if (reply->kind == REPLY_REFUSED) {
        error_set(err, ERROR_USAGE, "%.*s", BYTES_ARG(line));
        return error_hint(err, "%.*s", BYTES_ARG(rest.text));
    }
    if (reply->kind == REPLY_RAISED)
        return error_set(err, ERROR_FAILED, "cannot %s: %.*s\n%.*s", what, BYTES_ARG(line),
                         BYTES_ARG(rest.text));
    struct bytes printed = buffer_bytes(&python->child->err.held);
    size_t shown = MIN(printed.size, SHOWN_STDERR_BYTES);
    return error_set(err, ERROR_SYSTEM, "cannot %s: %s %s%s%.*s", what,
                     python->spec->function.python,
                     process_exit_text(python->child->process.exit).text, shown ? "\n" : "",
                     (int)shown, printed.data + printed.size - shown);
}

static int python_start(struct python *python, struct error *err)
{
    const char *env[3] = {"MPLBACKEND=Agg"};
    if (python->has_rivals && !getenv("OMP_NUM_THREADS"))
        env[1] = "OMP_NUM_THREADS=1";
    char *runner = install_path(PYTHON_RUNNER_PATH);
    /* Unbuffered, so that output belongs to the task that printed it, even after a crash. */
    struct process_options options = {
        .argv = (const char *[]){python->spec->function.python, "-u", runner, NULL},
        .env = env,
        .folder = python->spec->folder,
        .has_channel = true};
    int result = child_start(python->child, options, err);
    free(runner);
    if (result < 0 && err->kind == ERROR_FAILED)
        error_hint(err, "put python3 on PATH, or name an interpreter in $FAIRWAY_PYTHON");
    return result;
}

static void setup_send(struct python *python)
{
    const struct user_function *function = &python->spec->function;
    const char *fields[] = {python->imports_dir, function->path,
                            function->name,      function->params,
                            python->spec->apply, python->staging_dir,
                            python->figure_dir,  python->child->is_foreground ? "debug" : ""};
    struct buffer setup = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buffer_format(&setup, "%s%c", fields[i] ? fields[i] : "", 0);
    buffer_append(&setup, function->source.data, function->source.size);
    python_send(python, &(struct request){REQUEST_CALL, .payload = buffer_bytes(&setup)});
    buffer_release(&setup);
    buffer_release(&python->request);
}

int python_prepare(struct python *python, struct error *err)
{
    if (python->is_ready)
        return 0;
    TRY(python_start(python, err));
    setup_send(python);
    struct reply reply;
    TRY(python_receive(python, INFINITY, NULL, &reply, err));
    if (reply.kind != REPLY_DONE)
        return python_explain(python, &reply, "load the function", err);
    python->is_ready = true;
    return 0;
}

void python_release(struct python *python)
{
    struct error unspooled;
    if (python->is_ready && child_dismiss(python->child, EXIT_SECONDS, &unspooled) < 0)
        message_print("%s", unspooled.message);
    buffer_release(&python->inbox);
    buffer_release(&python->request);
    buffer_release(&python->text);
}
