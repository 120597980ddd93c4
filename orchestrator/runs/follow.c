#include "orchestrator/runs/follow.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/base/clock.h"

/* Each pause is a share of the time waited so far: short jobs are seen to end at once, and long
 * ones cost the file system and the controller little. */
static double pause_after(double waited, double shortest, double longest)
{
    return MIN(MAX(waited / 10, shortest), longest);
}

struct relay {
    char *path;
    uint64_t offset;
    struct buffer fresh;
};

/* Reads what the log has gained. Opening it anew makes NFS show another host's writes. */
static void relay_read(struct relay *relay)
{
    enum { CHUNK = 64 << 10 };
    struct file log;
    struct error not_yet;
    relay->fresh.size = 0;
    if (file_open(&log, relay->path, O_RDONLY, &not_yet) < 0)
        return;
    for (ssize_t got; (got = file_read_at(&log, buffer_reserve(&relay->fresh, CHUNK), CHUNK,
                                          relay->offset, &not_yet)) > 0;) {
        relay->fresh.size += (size_t)got;
        relay->offset += (uint64_t)got;
    }
    file_close(&log);
}

/* Prints the fresh text, up to the report of `held_back` if that is not NULL. */
static void relay_print(const struct relay *relay, FILE *out, const struct error *held_back)
{
    struct bytes text = buffer_bytes(&relay->fresh);
    if (held_back) {
        char *report = string_format("fairway: %s", held_back->message);
        const char *at = memmem(text.data, text.size, report, strlen(report));
        text.size = at ? (size_t)(at - text.data) : text.size;
        free(report);
    }
    fwrite(text.data, 1, text.size, out);
    fflush(out);
}

static int await_relaying(struct run *run, struct follow follow, struct relay *relay,
                          bool holds_error, struct observation *seen, struct error *err)
{
    double start = clock_now();
    double next_question = follow.from_start ? 2 : 0;
    bool has_noted = false;
    for (;;) {
        double waited = clock_now() - start;
        bool asks_slurm = waited >= next_question;
        if (asks_slurm)
            next_question = waited + pause_after(waited, 2, 60);
        TRY(run_observe(run, asks_slurm, seen, err));
        if (asks_slurm && seen->note.text[0] && !has_noted)
            message_print("%s", seen->note.text);
        has_noted = asks_slurm ? seen->note.text[0] != '\0' : has_noted;
        if (follow.log) {
            relay_read(relay);
            /* A run records its error before it prints it, so look again after reading. */
            if (relay->fresh.size && !run_has_ended(&seen->status))
                TRY(run_observe(run, false, seen, err));
            bool has_failed = run_has_ended(&seen->status) && seen->status.state != RUN_SUCCEEDED;
            relay_print(relay, follow.log, holds_error && has_failed ? &seen->status.error : NULL);
        }
        if (run_has_ended(&seen->status))
            return 0;
        if (follow.timeout > 0 && waited >= follow.timeout)
            return error_set(err, ERROR_FAILED, "run %s is still %s after %s", run->id,
                             run_state_name(seen->status.state), duration_text(waited).text);
        clock_sleep(pause_after(waited, 0.05, 2));
    }
}

static int await(struct run *run, struct follow follow, bool holds_error, struct observation *seen,
                 struct error *err)
{
    struct relay relay = {.path = run_log_path(run)};
    struct stat info;
    if (!follow.from_start && stat(relay.path, &info) == 0)
        relay.offset = (uint64_t)info.st_size;
    int result = await_relaying(run, follow, &relay, holds_error, seen, err);
    buffer_release(&relay.fresh);
    free(relay.path);
    return result;
}

int run_await(struct run *run, struct follow follow, struct observation *seen, struct error *err)
{
    return await(run, follow, false, seen, err);
}

int run_follow(struct run *run, struct follow follow, struct error *err)
{
    struct observation seen;
    TRY(await(run, follow, true, &seen, err));
    if (seen.status.state == RUN_SUCCEEDED)
        return 0;
    *err = seen.status.error;
    return -1;
}
