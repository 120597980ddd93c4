/* The job script. Whatever the user's text holds, it stays text, to the shell and to sbatch. */
#pragma once

#include "slurm/sizing.h"

struct job_script {
    const struct job_size *size;
    const struct settings *settings;
    const char *name;
    const char *project_dir; /* absolute; the job starts here, and its output goes below it */
    const char *program;     /* fairway's absolute path */
    /* What the script runs when it is given no run folder: fairway's arguments, in this folder. */
    struct string_list arguments;
    const char *folder;
};

/* Appends the script. Fails with ERROR_USAGE on an sbatch option that cannot be passed on. */
int job_script_write(const struct job_script *script, struct buffer *out,
                     struct error *err) MUST_CHECK;

/* The folder for Slurm's output, and the file in it for one job. The caller frees them. */
char *job_log_folder(const char *project_dir);
char *job_log_path(const char *project_dir, uint32_t job_id);
