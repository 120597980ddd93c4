/* The paths that the server answers, once a request is whole and its token is right. */
#pragma once

#include <microhttpd.h>

#include "serve/jobs.h"

#define API_ROOT "/api/py-scripts/v1"

/* Either a response to send, or a job whose end the client waits for. */
struct reply {
    unsigned status;
    struct MHD_Response *response;
    struct job *awaited;
};

struct reply api_answer(struct jobs *jobs, struct MHD_Connection *connection, const char *method,
                        const char *path, struct bytes body);
/* For a job that has ended. */
struct reply api_result(struct job *job, struct MHD_Connection *connection);
/* `message` may hold any bytes. */
struct reply api_refuse(unsigned status, const char *message);
struct reply reply_with(struct reply reply, const char *header, const char *value);
