/* Drives the real scheduler with modelled workers and a virtual clock: task costs in, time and
 * utilisation out. The same input always gives the same result. */
#pragma once

#include "core/schedule/scheduler.h"

struct simulated_cluster {
    const struct worker_shape *workers;
    size_t worker_count;
    struct scaling scaling;
    double latency_seconds; /* of a message, one way */
    double master_seconds;  /* that the master spends on each report, one after another */
    /* The master wakes only for reports, so that a simulated day costs no more than a minute.
     * Workers park, and stragglers are copied, later than they would. */
    bool skips_ticks;
};

struct simulated_phase {
    struct phase_rules rules; /* its `arg` goes to these callbacks too */
    /* How long the task takes if it starts now on this worker. */
    double (*cost)(void *arg, size_t index, size_t worker);
    /* Optional. Sees each of the scheduler's decisions. */
    void (*observe)(void *arg, const struct decision *decision);
};

struct simulation_totals {
    double seconds;
    double useful_seconds; /* summed over the tasks that simulation_run committed */
    double utilisation;    /* the useful share of all slots' time */
    size_t peak_active;
};

struct simulation;

struct simulation *simulation_create(const struct simulated_cluster *cluster);
void simulation_destroy(struct simulation *simulation);

/* Runs a phase in which nothing goes wrong. */
void simulation_run(struct simulation *simulation, const struct simulated_phase *phase);
/* Lets time pass while the master works alone, between phases. */
void simulation_wait(struct simulation *simulation, double seconds);
struct simulation_totals simulation_totals(const struct simulation *simulation);

/* The steps of simulation_run, for studying failures: begin, and then pass each report to
 * scheduler_report, as it is or otherwise. */
struct simulated_report {
    size_t worker;
    struct task_id task;
    enum task_outcome outcome;
    double seconds, now;
};

struct scheduler *simulation_scheduler(const struct simulation *simulation);
/* Borrows `phase` until the next one begins. */
void simulation_begin(struct simulation *simulation, const struct simulated_phase *phase);
/* Returns false once the phase is settled, or nothing more can happen. */
bool simulation_next(struct simulation *simulation, struct simulated_report *report);
/* The worker dies now, and the master finds out after `silence` seconds. */
void simulation_kill(struct simulation *simulation, size_t worker, double silence);
