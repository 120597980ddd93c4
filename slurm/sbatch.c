#include "slurm/sbatch.h"

#include <stdio.h>

#include "slurm/controller.h"

enum { SUBMIT_SECONDS = 60 };

/* The last line is "ID" or "ID;CLUSTER". A site's wrapper may print others before it. */
static int job_id_parse(struct buffer *output, uint32_t *job_id, struct error *err)
{
    while (output->size && output->data[output->size - 1] == '\n')
        output->size--;
    const char *text = buffer_string(output);
    const char *line = strrchr(text, '\n');
    char *end;
    *job_id = (uint32_t)strtoul(line ? line + 1 : text, &end, 10);
    if (*job_id && (!*end || *end == ';'))
        return 0;
    return error_set(err, ERROR_FAILED, "sbatch printed %s in place of a job id",
                     quoted_text(bytes_of(text)).text);
}

int sbatch_submit(const char *script, const char *argument, const struct settings *settings,
                  uint32_t *job_id, struct error *err)
{
    /* These variables would beat the script's lines. An empty name removes nothing. */
    const char *const removed[] = {
        "SBATCH_TIMELIMIT", "SBATCH_MEM_PER_NODE", "SBATCH_MEM_PER_CPU", "SBATCH_OUTPUT",
        "SBATCH_SIGNAL", "SBATCH_WAIT", "SBATCH_ARRAY_INX",
        settings->partition.text ? "SBATCH_PARTITION" : "",
        settings->account.text ? "SBATCH_ACCOUNT" : "", settings->qos.text ? "SBATCH_QOS" : "",
        /* Left by a job that we are in, these would reach the new one. */
        "SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_RESTART_COUNT", NULL};
    struct capture capture = {.timeout = SUBMIT_SECONDS};
    int result = slurm_run((const char *[]){"sbatch", "--parsable", script, argument, NULL},
                           removed, &capture, err);
    if (result == 0) {
        fputs(buffer_string(&capture.err), stderr);
        result = job_id_parse(&capture.out, job_id, err);
    } else if (capture.timed_out) {
        error_hint(err, "the job may be queued all the same: look with `squeue --me`");
    }
    capture_release(&capture);
    return result;
}
