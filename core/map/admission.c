#include "core/map/admission.h"

#include <jansson.h>

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/message.h"
#include "core/config/paths.h"

#define PAUSE_SECONDS 0.25

static struct lock *place_await(struct pool *pool, const char *folder, const char *level,
                                size_t places, struct error *err)
{
    /* Starting anywhere spares most jobs a look at the places that are taken. */
    size_t first = unique_number() % places;
    for (size_t tried = 0; pool_check_stop(pool, err) == 0; tried++) {
        if (tried == places) {
            message_print("waiting: service level %s admits %zu of your jobs at once", level,
                          places);
            pool_event(pool, "admission_waiting", json_pack("{ss}", "level", level));
        }
        if (tried >= places)
            clock_sleep(PAUSE_SECONDS);
        char *place = string_format("%s/%zu", folder, (first + tried) % places);
        struct lock *lock =
            lock_take(place, "a place at a service level", path_name(pool_run_dir(pool)), err);
        free(place);
        if (lock || err->kind != ERROR_FAILED)
            return lock;
    }
    return NULL;
}

struct lock *admission_await(struct pool *pool, const char *level, size_t places, struct error *err)
{
    struct arena arena = {0};
    const char *folder = path_in_state(&arena, arena_format(&arena, "levels/%s", level), err);
    struct lock *lock = folder ? place_await(pool, folder, level, places, err) : NULL;
    if (!lock && err->kind != ERROR_INTERRUPTED)
        error_hint(err, "service levels need a folder to write in: set $XDG_STATE_HOME");
    arena_release(&arena);
    return lock;
}
