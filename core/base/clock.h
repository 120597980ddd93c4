#pragma once

#include <stdint.h>
#include <time.h>

static inline double clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Seconds from an arbitrary start, never going back. */
static inline double clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

/* Seconds since 1970. */
static inline double clock_unix(void)
{
    return clock_read(CLOCK_REALTIME);
}

/* Returns early on a signal. */
static inline void clock_sleep(double seconds)
{
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
}

static inline int64_t time_ns(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}
