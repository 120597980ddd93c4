/* The files in a job's folder. The response's body is one of them, so it may be of any size. */
#pragma once

#include "core/base/file.h"
#include "serve/jobs.h"

/* Creates the folder, and opens what apply is to print to. Close both, whether or not it fails. */
int outcome_begin(const struct job *job, struct file *result, struct file *log,
                  struct error *err) MUST_CHECK;
/* Completes the result of a job that succeeded. */
int outcome_finish(const struct job *job, struct error *err) MUST_CHECK;
/* The end of the log, which holds apply's error and its traceback. The caller frees it. */
char *outcome_last_words(const struct job *job);

/* Opens the result. For PNG that is a figure, counted from 1, and `figures` gets how many there
 * are. Fails with ERROR_USAGE if there is no such figure. */
int outcome_open(const struct job *job, size_t figure, struct file *body, size_t *figures,
                 struct error *err) MUST_CHECK;
