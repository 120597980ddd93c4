/* The state of reading one project's config. Reading goes on past a mistake, so that all of them
 * can be reported at once. */
#pragma once

#include "core/base/interner.h"
#include "core/config/config.h"

struct place {
    const char *file; /* as messages show it */
    size_t line;
};

struct mistake {
    struct place place;
    const char *text;
    size_t number; /* in order of finding */
};

struct loader {
    struct config *config;
    struct arena *arena; /* the config's */
    enum origin origin;  /* of the file being read */
    size_t yaml_bytes;   /* read so far, with every alias expanded */
    struct interner idle_keys;

    struct mistake *mistakes;
    size_t mistake_capacity;
    struct interner mistake_texts; /* an aliased value is read many times, and reported once */
};

void mistake_add(struct loader *loader, struct place place, const char *format, ...) PRINTF_LIKE(3);
/* Adds "SUBJECT: message; hint". */
void mistake_add_error(struct loader *loader, struct place place, const char *subject,
                       const struct error *err);

/* Fails if there were mistakes, and lists them by file and line. */
int loader_verdict(struct loader *loader, struct error *err) MUST_CHECK;
void loader_release(struct loader *loader);
