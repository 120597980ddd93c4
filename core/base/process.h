/* Child processes. Safe to use from any thread. A child gets its arguments as they are (no shell),
 * default signal handling, and no descriptors but those named here. */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "core/base/buffer.h"
#include "core/base/message.h"

/* Where a child's stream goes. A positive value is one of our descriptors, which stays ours. */
enum { STREAM_INHERIT = 0, STREAM_NULL = -1, STREAM_PIPE = -2 };

enum { PROCESS_CHANNEL_FD = 3 };

struct process_options {
    const char *const *argv; /* ends with NULL; argv[0] is looked up in PATH */
    const char *const *env;  /* optional; "NAME=value" sets and "NAME" removes; ends with NULL */
    const char *folder;      /* optional working folder */
    int in, out, err;
    bool has_channel; /* a two-way socket as PROCESS_CHANNEL_FD, safe from what the child prints */
    /* By default a child leads a process group of its own, so that its children can be ended with
     * it. One that uses the terminal must stay in ours. */
    bool shares_group;
    /* By default PMIX_*, OMPI_* and SLURM_STEP* are removed: a child that inherits them from a
     * rank and uses MPI hangs or kills the step. Launchers need them. */
    bool keeps_mpi_env;
    struct warden *warden; /* optional; kills the child's own group if we die before its release */
};

struct process_exit {
    int code;   /* as a shell gives it: 128 + the signal, after a signal */
    int signal; /* 0 after a normal exit */
    double cpu_seconds;
    uint64_t peak_memory_bytes;
};

struct process {
    pid_t pid;                 /* 0 when there is no child, or it has been waited for */
    int in, out, err, channel; /* our ends; -1 where there is none */
    bool leads_group;
    const struct warden *warden;
    struct process_exit exit; /* once process_wait has returned true */
};

/* Fails with ERROR_FAILED, and errno kept, if the program is missing or cannot be executed. */
int process_start(struct process *child, const struct process_options *options,
                  struct error *err) MUST_CHECK;
/* Whether the child ended within `seconds`: 0 only looks, and a negative value has no limit. */
bool process_wait(struct process *child, double seconds);
/* Signals the child, with its group if it leads one. Does nothing once it has been waited for. */
void process_signal(const struct process *child, int signal);
/* Kills the child if it still runs, and closes our ends. Accepts a zeroed or released process. */
void process_release(struct process *child);

/* "exited with code 3", "was killed by signal 11 (Segmentation fault)". */
struct short_text process_exit_text(struct process_exit exit);

/* What this machine shows of any process. Both fields are zero for one that is hidden from us. */
struct process_sighting {
    enum { PROCESS_LIVING, PROCESS_STOPPED, PROCESS_ENDED } state;
    uint64_t started; /* tells it from a later process with its id */
};

struct process_sighting process_look_up(pid_t pid);

/* One run of a program to its end. Zero it, set what is wanted, and read the rest afterwards. */
struct capture {
    struct bytes input;      /* its stdin; if empty, /dev/null */
    double timeout;          /* seconds; 0 for none */
    size_t limit;            /* bytes kept of each stream; 0 for all */
    const atomic_bool *stop; /* optional; kills it when set */

    struct buffer out, err;
    struct process_exit exit;
    bool timed_out, truncated;
};

/* Ignores the streams in `options`. Fails only if the program cannot be started: how it ended is
 * in `capture`, which may be used again. */
int process_capture(const struct process_options *options, struct capture *capture,
                    struct error *err) MUST_CHECK;
void capture_release(struct capture *capture);
