#include "serve/api.h"

#include <stdio.h>
#include <unistd.h>

#include "core/base/utf8.h"
#include "serve/outcome.h"

#define JOBS "jobs"

struct reply reply_with(struct reply reply, const char *header, const char *value)
{
    MHD_add_response_header(reply.response, header, value);
    return reply;
}

static struct reply reply_json(unsigned status, json_t *body)
{
    char *text = json_dumps(body, 0);
    json_decref(body);
    struct reply reply = {status, .response = MHD_create_response_from_buffer(
                                      text ? strlen(text) : 0, text, MHD_RESPMEM_MUST_FREE)};
    return reply_with(reply, MHD_HTTP_HEADER_CONTENT_TYPE, result_media_types[RESULT_JSON]);
}

struct reply api_refuse(unsigned status, const char *message)
{
    char *text = string_copy(message);
    size_t size = strlen(text);
    for (size_t at = 0; (at += utf8_valid_size((struct bytes){text + at, size - at})) < size;)
        text[at] = '?';
    json_t *body = json_pack("{ss}", "errorMessage", text);
    free(text);
    return reply_json(status, body);
}

static struct reply reply_error(unsigned status, const struct error *err)
{
    char *text = string_format("%s%s%s", err->message, *err->hint ? "\n  hint: " : "", err->hint);
    struct reply reply = api_refuse(status, text);
    free(text);
    return reply;
}

static struct reply reply_allow(const char *methods)
{
    return reply_with(api_refuse(MHD_HTTP_METHOD_NOT_ALLOWED, "this path takes other methods"),
                      MHD_HTTP_HEADER_ALLOW, methods);
}

/* With the job's address, and `suffix` after that, as the Location. */
static struct reply reply_status(unsigned status, const struct job *job, const char *suffix)
{
    const char *state = job->state == JOB_RUNNING     ? "running"
                        : job->state == JOB_SUCCEEDED ? "succeeded"
                                                      : "failed";
    struct reply reply = reply_json(status, json_pack("{ss ss}", "id", job->id, "status", state));
    char *location = string_format(API_ROOT "/" JOBS "/%s%s", job->id, suffix);
    reply_with(reply, MHD_HTTP_HEADER_LOCATION, location);
    if (status == MHD_HTTP_FOUND)
        reply_with(reply, MHD_HTTP_HEADER_CONTENT_LOCATION, location);
    free(location);
    return reply;
}

struct reply api_result(struct job *job, struct MHD_Connection *connection)
{
    static const unsigned statuses[] = {[JOB_FAILED] = MHD_HTTP_BAD_REQUEST,
                                        [JOB_TIMED_OUT] = MHD_HTTP_GATEWAY_TIMEOUT,
                                        [JOB_BROKEN] = MHD_HTTP_INTERNAL_SERVER_ERROR};
    job->was_fetched = true;
    if (job->state != JOB_SUCCEEDED)
        return api_refuse(statuses[job->state], job->complaint);
    const char *figure = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "figure");
    struct error err = {0};
    struct file body;
    size_t figures = 0;
    if (outcome_open(job, figure ? strtoull(figure, NULL, 10) : 1, &body, &figures, &err) < 0)
        return reply_error(
            err.kind == ERROR_USAGE ? MHD_HTTP_NOT_FOUND : MHD_HTTP_INTERNAL_SERVER_ERROR, &err);
    uint64_t size = (uint64_t)lseek(body.fd, 0, SEEK_END);
    /* The response closes the descriptor. */
    struct reply reply = {MHD_HTTP_OK, .response = MHD_create_response_from_fd64(size, body.fd)};
    free(body.path);
    char count[24];
    snprintf(count, sizeof count, "%zu", figures);
    if (figures)
        reply_with(reply, "Fairway-Figures", count);
    return reply_with(reply, MHD_HTTP_HEADER_CONTENT_TYPE, result_media_types[job->format]);
}

static struct reply job_answer(struct jobs *jobs, struct MHD_Connection *connection,
                               const char *method, const char *path)
{
    const char *rest = strchrnul(path, '/');
    struct job *job = job_find(jobs, (struct bytes){path, (size_t)(rest - path)});
    if (!job || (*rest && strcmp(rest, "/result") != 0))
        return api_refuse(MHD_HTTP_NOT_FOUND, "there is no such job");
    if (!*rest && strcmp(method, MHD_HTTP_METHOD_DELETE) == 0) {
        job_dismiss(job);
        return reply_json(MHD_HTTP_NO_CONTENT, NULL);
    }
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0)
        return reply_allow(*rest ? "GET" : "GET, DELETE");
    if (job->state == JOB_RUNNING)
        return reply_status(MHD_HTTP_ACCEPTED, job, "");
    return *rest ? api_result(job, connection) : reply_status(MHD_HTTP_FOUND, job, "/result");
}

static struct reply request_run(struct jobs *jobs, const struct request *request)
{
    struct error err = {0};
    if (jobs_make_room(jobs, &err) < 0)
        return reply_with(reply_error(MHD_HTTP_TOO_MANY_REQUESTS, &err),
                          MHD_HTTP_HEADER_RETRY_AFTER, "1");
    struct job *job = job_start(jobs, request, &err);
    if (!job)
        return reply_error(MHD_HTTP_INTERNAL_SERVER_ERROR, &err);
    return request->is_async ? reply_status(MHD_HTTP_CREATED, job, "")
                             : (struct reply){.awaited = job};
}

static struct reply function_answer(struct jobs *jobs, struct MHD_Connection *connection,
                                    const struct endpoint *endpoint, const char *name,
                                    struct bytes body)
{
    struct error err = {0};
    json_t *udf = function_find(jobs->project, name, &err);
    if (!udf)
        return reply_error(MHD_HTTP_NOT_FOUND, &err);
    const char *accept =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_ACCEPT);
    struct request request;
    int parsed = request_parse(&request, jobs->project, endpoint, body, accept, &err);
    json_object_set_new(request.options, "udf", udf);
    struct reply reply =
        parsed < 0 ? reply_error(MHD_HTTP_BAD_REQUEST, &err) : request_run(jobs, &request);
    request_release(&request);
    return reply;
}

static const char *text_after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

struct reply api_answer(struct jobs *jobs, struct MHD_Connection *connection, const char *method,
                        const char *path, struct bytes body)
{
    const char *rest = text_after(path, API_ROOT "/" JOBS "/");
    if (rest)
        return job_answer(jobs, connection, method, rest);
    rest = text_after(path, API_ROOT "/");
    const char *slash = rest ? strchr(rest, '/') : NULL;
    const struct endpoint *endpoint =
        slash ? endpoint_find((struct bytes){rest, (size_t)(slash - rest)}) : NULL;
    if (!endpoint)
        return api_refuse(MHD_HTTP_NOT_FOUND,
                          "expected " API_ROOT "/MODE/FUNCTION, where MODE is row-apply, "
                          "group-apply, index-apply, table-apply or do-eval");
    if (strcmp(method, MHD_HTTP_METHOD_POST) != 0)
        return reply_allow(MHD_HTTP_METHOD_POST);
    return function_answer(jobs, connection, endpoint, slash + 1, body);
}
