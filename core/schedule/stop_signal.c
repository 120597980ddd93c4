#include "core/schedule/stop_signal.h"

#include <stdatomic.h>

#include "core/base/memory.h"

static const int caught[] = {SIGINT, SIGTERM, SIGUSR1};

/* Global because a signal handler takes no argument of ours. */
static atomic_int received;

void stop_signal_note(int number)
{
    int none = 0;
    if (number == SIGUSR1)
        atomic_compare_exchange_strong(&received, &none, number);
    else
        atomic_store(&received, number);
}

int stop_signal_received(void)
{
    return atomic_load(&received);
}

void stop_signal_catch(struct stop_handlers *handlers)
{
    atomic_store(&received, 0);
    for (size_t i = 0; i < COUNT_OF(caught); i++) {
        struct sigaction action = {.sa_handler = stop_signal_note, .sa_flags = SA_RESTART};
        if (caught[i] == SIGINT)
            action.sa_flags |= SA_RESETHAND;
        sigaction(caught[i], &action, &handlers->previous[i]);
    }
}

void stop_signal_restore(const struct stop_handlers *handlers)
{
    for (size_t i = 0; i < COUNT_OF(caught); i++)
        sigaction(caught[i], &handlers->previous[i], NULL);
}
