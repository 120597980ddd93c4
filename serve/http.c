#include "serve/http.h"

#include <netinet/in.h>
#include <poll.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "serve/api.h"

#if MHD_VERSION < 0x00097002
typedef int verdict;
#else
typedef enum MHD_Result verdict;
#endif

enum { TICK_MS = 1000, TOO_LARGE = 413 /* whose name varies with the library's version */ };

static struct client *client_find(struct http *http, const struct MHD_Connection *connection)
{
    for (struct client *client = http->clients; client < http->clients + MAX_CLIENTS; client++)
        if (client->connection == connection)
            return client;
    return NULL;
}

static void on_connection(void *arg, struct MHD_Connection *connection, void **context,
                          enum MHD_ConnectionNotificationCode event)
{
    (void)context;
    struct http *http = arg;
    bool is_new = event == MHD_CONNECTION_NOTIFY_STARTED;
    struct client *client = client_find(http, is_new ? NULL : connection);
    if (!client)
        return;
    if (client->awaited)
        job_dismiss(client->awaited);
    buffer_release(&client->body);
    *client = (struct client){0};
    if (is_new)
        *client = (struct client){
            connection,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
            .deadline = clock_now() + http->idle_seconds};
}

static verdict client_send(struct client *client, struct reply reply)
{
    reply_with(reply, MHD_HTTP_HEADER_CONNECTION, "close");
    reply_with(reply, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    verdict result = MHD_queue_response(client->connection, reply.status, reply.response);
    MHD_destroy_response(reply.response);
    return result;
}

static verdict client_refuse_size(struct client *client)
{
    return client_send(client, api_refuse(TOO_LARGE, "a request's body may be at most 1 MiB"));
}

static const char *client_header(const struct client *client, const char *name)
{
    return MHD_lookup_connection_value(client->connection, MHD_HEADER_KIND, name);
}

/* Comes before any of the body is read. */
static verdict client_admit(const struct http *http, struct client *client)
{
    if (!token_admits(&http->token, client_header(client, MHD_HTTP_HEADER_AUTHORIZATION))) {
        struct reply reply =
            api_refuse(MHD_HTTP_UNAUTHORIZED, "send the header \"Authorization: Bearer TOKEN\"");
        return client_send(client, reply_with(reply, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer"));
    }
    const char *length = client_header(client, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (length && strtoull(length, NULL, 10) > MAX_BODY_BYTES)
        return client_refuse_size(client);
    client->is_admitted = true;
    return MHD_YES;
}

static verdict client_answer(struct http *http, struct client *client, const char *method,
                             const char *path)
{
    if (client->is_too_large)
        return client_refuse_size(client);
    client->deadline = 0;
    if (client->awaited && client->awaited->state != JOB_RUNNING)
        return client_send(client, api_result(client->awaited, client->connection));
    if (http->is_stopping)
        return client_send(client, api_refuse(MHD_HTTP_SERVICE_UNAVAILABLE, "the server stops"));
    if (client->awaited) /* it was resumed because the client left */
        return MHD_NO;
    struct reply reply =
        api_answer(http->jobs, client->connection, method, path, buffer_bytes(&client->body));
    if (!reply.awaited)
        return client_send(client, reply);
    client->awaited = reply.awaited;
    client->is_suspended = true;
    MHD_suspend_connection(client->connection);
    return MHD_YES;
}

/* Called for the headers, for each piece of the body, at its end, and on each resumption. */
static verdict on_request(void *arg, struct MHD_Connection *connection, const char *path,
                          const char *method, const char *version, const char *piece,
                          size_t *piece_size, void **context)
{
    (void)version, (void)context;
    struct client *client = client_find(arg, connection);
    if (!client)
        return MHD_NO;
    if (!client->is_admitted)
        return client_admit(arg, client);
    if (!*piece_size)
        return client_answer(arg, client, method, path);
    /* A chunked body cannot be answered before its end. The deadline bounds that wait. */
    client->is_too_large |= client->body.size + *piece_size > MAX_BODY_BYTES;
    if (!client->is_too_large)
        buffer_append(&client->body, piece, *piece_size);
    *piece_size = 0;
    return MHD_YES;
}

/* No path of ours needs an escape, and %00 would cut one short. */
static size_t keep_escapes(void *arg, struct MHD_Connection *connection, char *text)
{
    (void)arg, (void)connection;
    return strlen(text);
}

static int socket_listen(int fd, uint16_t *port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    TRY(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)));
    TRY(bind(fd, (struct sockaddr *)&address, sizeof address));
    TRY(listen(fd, MAX_CLIENTS));
    TRY(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}));
    *port = ntohs(address.sin_port);
    return 0;
}

int http_listen(struct http *http, uint16_t port, struct error *err)
{
    http->port = port;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || socket_listen(fd, &http->port) < 0) {
        error_system(err, "cannot listen on 127.0.0.1:%u", port);
        if (fd >= 0)
            close(fd);
        return error_hint(err, "without --port, a free port is chosen");
    }
    /* clang-format off */
    http->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, http,
        MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CLIENTS,
        MHD_OPTION_CONNECTION_TIMEOUT, http->idle_seconds,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, http,
        MHD_OPTION_UNESCAPE_CALLBACK, keep_escapes, NULL,
        MHD_OPTION_END);
    /* clang-format on */
    return http->daemon ? 0 : error_system(err, "cannot start libmicrohttpd");
}

void http_wait(struct http *http, int other_fd)
{
    MHD_UNSIGNED_LONG_LONG wait_ms = TICK_MS;
    MHD_get_timeout(http->daemon, &wait_ms);
    struct pollfd ready[] = {
        {MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN, 0},
        {other_fd, POLLIN, 0}};
    poll(ready, COUNT_OF(ready), (int)MIN(wait_ms, TICK_MS));
}

/* The library does not watch a suspended connection. */
static bool client_has_left(const struct client *client)
{
    return poll(&(struct pollfd){client->fd, POLLRDHUP, 0}, 1, 0) > 0;
}

void http_tend(struct http *http)
{
    for (struct client *client = http->clients; client < http->clients + MAX_CLIENTS; client++) {
        /* The library's own limit starts anew with every byte, so a trickle would hold a place. */
        if (client->deadline > 0 && clock_now() >= client->deadline)
            shutdown(client->fd, SHUT_RDWR);
        if (client->is_suspended && (client->awaited->state != JOB_RUNNING || http->is_stopping ||
                                     client_has_left(client))) {
            client->is_suspended = false;
            MHD_resume_connection(client->connection);
        }
    }
    MHD_run(http->daemon);
}

void http_close(struct http *http)
{
    if (!http->daemon)
        return;
    http->is_stopping = true;
    /* The first round queues the responses, and the second sends what is left of them. */
    http_tend(http);
    http_tend(http);
    MHD_stop_daemon(http->daemon);
}
