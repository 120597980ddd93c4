#include "slurm/job_end.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/file.h"
#include "slurm/controller.h"

#define RESUME "run the same command again"
#define KEPT ": finished work is kept"

enum { ACCOUNTS_SECONDS = 3, LOG_TAIL_BYTES = 4096 };

struct end_words {
    const char *words;
    enum job_end end;
};

static const struct end_words states[] = {
    {"COMPLETED", JOB_END_COMPLETED},    {"FAILED", JOB_END_KILLED},
    {"CANCELLED", JOB_END_CANCELLED},    {"TIMEOUT", JOB_END_TIME_LIMIT},
    {"DEADLINE", JOB_END_TIME_LIMIT},    {"OUT_OF_MEMORY", JOB_END_OUT_OF_MEMORY},
    {"NODE_FAIL", JOB_END_NODE_FAILURE}, {"BOOT_FAIL", JOB_END_NODE_FAILURE},
    {"PREEMPTED", JOB_END_PREEMPTED},
};

/* A step that was merely cancelled tells nothing: srun does that whenever a rank dies. */
static const struct end_words last_words[] = {
    {"DUE TO TIME LIMIT", JOB_END_TIME_LIMIT},
    {"DUE TO NODE FAILURE", JOB_END_NODE_FAILURE},
    {"DUE TO PREEMPTION", JOB_END_PREEMPTED},
    {"oom-kill event", JOB_END_OUT_OF_MEMORY},
    {"oom_kill event", JOB_END_OUT_OF_MEMORY},
    {"exceeded memory limit", JOB_END_OUT_OF_MEMORY},
    {"Exceeded job memory limit", JOB_END_OUT_OF_MEMORY},
};

static const struct {
    const char *cause, *advice;
} ends[] = {
    [JOB_END_NONE] = {"killed", RESUME KEPT},
    [JOB_END_COMPLETED] = {"killed", RESUME KEPT},
    [JOB_END_KILLED] = {"killed", RESUME KEPT},
    [JOB_END_CANCELLED] = {"cancelled", RESUME " to go on" KEPT},
    [JOB_END_TIME_LIMIT] = {"time limit", RESUME ", perhaps with more --slurm-time" KEPT},
    [JOB_END_OUT_OF_MEMORY] = {"out of memory", RESUME " with more --slurm-mem" KEPT},
    [JOB_END_NODE_FAILURE] = {"node failure", RESUME KEPT},
    [JOB_END_PREEMPTED] = {"preempted", RESUME KEPT},
};

static enum job_end words_find(const struct end_words *table, size_t count, struct bytes text)
{
    for (size_t i = 0; i < count; i++)
        if (memmem(text.data, text.size, table[i].words, strlen(table[i].words)))
            return table[i].end;
    return JOB_END_NONE;
}

enum job_end job_end_of_state(const char *state)
{
    return words_find(states, COUNT_OF(states), bytes_of(state));
}

enum job_end job_end_from_accounts(uint32_t job_id)
{
    /* A site keeps a database of jobs, or a file of completed ones, or neither. */
    static const char *const sources[] = {"--allocations", "--completion"};
    char jobs[32];
    snprintf(jobs, sizeof jobs, "--jobs=%" PRIu32, job_id);
    enum job_end end = JOB_END_NONE;
    struct capture capture = {.timeout = ACCOUNTS_SECONDS};
    struct error ignored;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const char *argv[] = {"sacct",       sources[i],       jobs, "--noheader",
                              "--parsable2", "--format=state", NULL};
        if (slurm_run(argv, NULL, &capture, &ignored) < 0 || capture.out.size == 0)
            continue;
        /* A requeued job has a line for each start. */
        capture.out.size--;
        const char *text = buffer_string(&capture.out);
        const char *last = strrchr(text, '\n');
        end = job_end_of_state(last ? last : text);
        break;
    }
    capture_release(&capture);
    return end;
}

enum job_end job_end_from_log(const char *path)
{
    struct file log;
    struct error ignored;
    if (file_open(&log, path, O_RDONLY, &ignored) < 0)
        return JOB_END_NONE;
    char tail[LOG_TAIL_BYTES];
    off_t start = lseek(log.fd, 0, SEEK_END) - LOG_TAIL_BYTES;
    ssize_t size = file_read_at(&log, tail, sizeof tail, (uint64_t)MAX(start, 0), &ignored);
    file_close(&log);
    return words_find(last_words, COUNT_OF(last_words), (struct bytes){tail, (size_t)MAX(size, 0)});
}

const char *job_end_cause(enum job_end end)
{
    return ends[end].cause;
}

const char *job_end_advice(enum job_end end)
{
    return ends[end].advice;
}
