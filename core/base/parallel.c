#include "core/base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "core/base/memory.h"

/* The threads mostly wait, so their number does not depend on the CPUs. */
enum { MAX_THREADS = 16, STEPS_PER_THREAD = 32 };

struct loop {
    size_t count;
    int (*step)(void *arg, size_t index, struct error *err);
    void *arg;
    atomic_size_t next;
    atomic_bool failed;
    struct error *err;
};

static void *loop_run(void *arg)
{
    struct loop *loop = arg;
    struct error err = {0};
    for (size_t i; !loop->failed && (i = loop->next++) < loop->count;)
        if (loop->step(loop->arg, i, &err) < 0 && !atomic_exchange(&loop->failed, true))
            *loop->err = err;
    return NULL;
}

size_t parallel_width(size_t count)
{
    return MIN(count / STEPS_PER_THREAD, MAX_THREADS) + 1;
}

int parallel_for(size_t count, int (*step)(void *arg, size_t index, struct error *err), void *arg,
                 struct error *err)
{
    struct loop loop = {.count = count, .step = step, .arg = arg, .err = err};
    pthread_t threads[MAX_THREADS];
    size_t wanted = parallel_width(count) - 1;
    size_t started = 0;
    while (started < wanted && pthread_create(&threads[started], NULL, loop_run, &loop) == 0)
        started++;
    loop_run(&loop);
    while (started)
        pthread_join(threads[--started], NULL);
    return loop.failed ? -1 : 0;
}
