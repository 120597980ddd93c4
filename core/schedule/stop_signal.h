/* Turns SIGINT, SIGTERM and SIGUSR1 into a request to stop, which the pool polls. */
#pragma once

#include <signal.h>

struct stop_handlers {
    struct sigaction previous[3];
};

/* A second SIGINT ends the process at once, as an impatient user expects. */
void stop_signal_catch(struct stop_handlers *handlers);
void stop_signal_restore(const struct stop_handlers *handlers);

/* The signal received since catching began, or 0. The others outrank SIGUSR1. */
int stop_signal_received(void);
/* Acts as if this process had received `number`. */
void stop_signal_note(int number);
