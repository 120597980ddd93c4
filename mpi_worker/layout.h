/* How the nodes' CPUs and memory are divided among the worker ranks. */
#pragma once

#include "core/base/wire.h"
#include "core/schedule/scheduler.h"

/* What a rank finds where it runs. */
struct node {
    char name[256];
    size_t cpus;
    uint64_t memory;
};

struct node node_here(void);
void node_put(struct buffer *out, const struct node *node);
struct node node_get(struct bytes bytes);

/* What a worker is told of its place in the job. */
struct seat {
    const char *job_kind;
    size_t number, slots;
    uint64_t slot_memory;
    bool many_hosts;
    double heartbeat_seconds;
};

void seat_put(struct buffer *out, const struct seat *seat);
/* The seat points into `bytes`. */
struct seat seat_get(struct bytes bytes);

/* Workers are numbered host by host, the master's host first. The arrays are by that number. */
struct layout {
    size_t worker_count;
    int *ranks;
    struct worker_shape *shapes;
    uint64_t *slot_memory;
    const char **host_names; /* by host */
    struct arena arena;
};

/* `nodes` is by rank, and is borrowed. With `fills_cpus` a host's workers get a slot for each of
 * its CPUs between them, as far as its memory allows; without, one each. */
void layout_plan(struct layout *layout, const struct node *nodes, size_t rank_count,
                 bool fills_cpus);
void layout_release(struct layout *layout);
