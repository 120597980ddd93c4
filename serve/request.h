/* What a client asks to have run, checked and put in the terms of `fairway apply`. Nothing of a
 * request reaches that command but through here. */
#pragma once

#include <jansson.h>

#include "core/config/config.h"

enum result_format { RESULT_JSON, RESULT_XML, RESULT_PNG, RESULT_FORMAT_COUNT };

extern const char *const result_media_types[RESULT_FORMAT_COUNT];

struct endpoint;

struct request {
    const char *mode;
    json_t *options; /* for apply_call */
    enum result_format format;
    bool is_async, wants_figures;
    double timeout; /* seconds; 0 for none */
};

/* "row-apply" and the like; NULL for any other name. */
const struct endpoint *endpoint_find(struct bytes name);

/* The value of --udf for functions/NAME.py. NULL, with ERROR_USAGE, if that is not on offer. */
json_t *function_find(const struct config *project, const char *name, struct error *err);

/* `accept` is the Accept header, or NULL. Fails with ERROR_USAGE. Release the request either way.
 */
int request_parse(struct request *request, const struct config *project,
                  const struct endpoint *endpoint, struct bytes body, const char *accept,
                  struct error *err) MUST_CHECK;
void request_release(struct request *request);
