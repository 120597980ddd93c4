/* fairway-sql THREADS MEMORY SPILL_DIR: holds a DuckDB database for the process that started it,
 * and answers the requests of core/sql/protocol.h on its channel. */
#include "core/base/file.h"
#include "core/base/process.h"
#include "core/sql/protocol.h"
#include "sql/answer.h"
#include "sql/apply_function.h"

#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CHANNEL = PROCESS_CHANNEL_FD, CHANNEL_BYTES = 1 << 20, KEPT_HEAP_BYTES = 32 << 20 };

struct server {
    struct database database;
    duckdb_prepared_statement judge;
    struct buffer request;
};

/* However the parent ends, a query that may run for hours must not outlive it. */
static void *end_with_parent(void *spill_dir)
{
    struct error err;
    while (poll(&(struct pollfd){CHANNEL, POLLRDHUP, 0}, 1, -1) <= 0)
        ;
    _exit(*(char *)spill_dir && folder_remove(spill_dir, &err) < 0);
}

static int judge(struct server *server, struct error *err)
{
    if (!server->judge)
        TRY(database_prepare(&server->database, "SELECT json_valid($1::VARCHAR)", &server->judge,
                             err));
    duckdb_result result = {0};
    bool is_json = duckdb_bind_varchar_length(server->judge, 1, server->request.data,
                                              server->request.size) == DuckDBSuccess &&
                   duckdb_execute_prepared(server->judge, &result) == DuckDBSuccess &&
                   duckdb_value_boolean(&result, 0, 0);
    duckdb_destroy_result(&result);
    return is_json ? 0 : error_set(err, ERROR_USAGE, "not JSON");
}

static int borrow(const struct server *server, int fd, struct error *err)
{
    int target = *(const int *)server->request.data;
    if (dup2(fd, target) < 0)
        return error_system(err, "DuckDB cannot open another file");
    return fd == target ? 0 : close(fd);
}

static int serve(struct server *server, struct error *err)
{
    for (int kind, fd = -1; (kind = sql_message_receive(CHANNEL, &server->request, &fd, NULL)) >= 0;
         fd = -1) {
        if (kind == SQL_LEND) {
            TRY(borrow(server, fd, err));
            continue;
        }
        bool failed = (kind == SQL_JUDGE ? judge(server, err)
                                         : answer_query(&server->database, server->request.data,
                                                        CHANNEL, err)) < 0;
        sql_message_send(CHANNEL, failed ? SQL_FAILED : SQL_DONE,
                         bytes_of(failed ? err->message : ""), -1);
    }
    return 0;
}

int main(int argc, char **argv)
{
    struct error err = {0};
    if (argc != 4) {
        error_set(&err, ERROR_USAGE, "only fairway itself runs this program");
        return error_report(&err);
    }
    /* Room to work ahead of the parent, as far as the system allows. */
    setsockopt(CHANNEL, SOL_SOCKET, SO_SNDBUF, &(int){CHANNEL_BYTES}, sizeof(int));
    /* DuckDB frees and allocates its vectors with every chunk, and fresh pages cost a fault each.
     */
    mallopt(M_MMAP_THRESHOLD, KEPT_HEAP_BYTES / 4);
    mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
    pthread_t watcher;
    pthread_create(&watcher, NULL, end_with_parent, argv[3]);
    struct server server = {0};
    struct applier applier = {&server.database, .spill_dir = argv[3]};
    if (database_open(&server.database, argv[1], argv[2], argv[3], &err) < 0 ||
        apply_function_register(&applier, &err) < 0 || serve(&server, &err) < 0)
        _exit(error_report(&err));
    return pthread_join(watcher, NULL);
}
