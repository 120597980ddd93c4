/* The listening socket and its clients: who may ask, how much, and for how long. All of it runs on
 * the caller's thread. A connection carries one request. */
#pragma once

#include "serve/jobs.h"
#include "serve/token.h"

enum { MAX_CLIENTS = 64, MAX_BODY_BYTES = 1 << 20 };

struct client {
    struct MHD_Connection *connection; /* NULL: the place is free */
    int fd;
    double deadline; /* for the whole request to arrive; 0 once it has */
    bool is_admitted, is_too_large, is_suspended;
    struct buffer body;
    struct job *awaited;
};

/* Set the first three members, and zero the rest. */
struct http {
    struct jobs *jobs;
    struct token token;
    unsigned idle_seconds;

    struct MHD_Daemon *daemon;
    uint16_t port;
    bool is_stopping;
    struct client clients[MAX_CLIENTS];
};

/* On 127.0.0.1. With port 0, the system picks a free one. */
int http_listen(struct http *http, uint16_t port, struct error *err) MUST_CHECK;
/* Waits until a client or `other_fd` has something, or for a second. */
void http_wait(struct http *http, int other_fd);
/* Does what can be done without waiting. */
void http_tend(struct http *http);
/* Tells waiting clients that the server stops, and closes every connection. */
void http_close(struct http *http);
