#include "mpi_worker/layout.h"

#include <stdio.h>
#include <unistd.h>

#include "core/base/interner.h"
#include "core/schedule/resources.h"

struct node node_here(void)
{
    /* Slurm's count comes first: a site may bind each rank to a part of what its node was given. */
    size_t allocated = resources_slurm_cpus();
    struct node node = {.cpus = allocated ? allocated : resources_cpus(),
                        .memory = resources_memory()};
    const char *slurm_name = getenv("SLURMD_NODENAME");
    if (slurm_name)
        snprintf(node.name, sizeof node.name, "%s", slurm_name);
    else
        gethostname(node.name, sizeof node.name - 1);
    return node;
}

void node_put(struct buffer *out, const struct node *node)
{
    wire_put_string(out, node->name);
    wire_put(out, node->cpus);
    wire_put(out, node->memory);
}

struct node node_get(struct bytes bytes)
{
    struct wire in = wire_open(bytes);
    struct node node;
    snprintf(node.name, sizeof node.name, "%s", wire_get_string(&in));
    node.cpus = wire_get(&in);
    node.memory = wire_get(&in);
    return node;
}

void seat_put(struct buffer *out, const struct seat *seat)
{
    wire_put_string(out, seat->job_kind);
    wire_put(out, seat->number);
    wire_put(out, seat->slots);
    wire_put(out, seat->slot_memory);
    wire_put(out, seat->many_hosts);
    wire_put_double(out, seat->heartbeat_seconds);
}

struct seat seat_get(struct bytes bytes)
{
    struct wire in = wire_open(bytes);
    struct seat seat;
    seat.job_kind = wire_get_string(&in);
    seat.number = wire_get(&in);
    seat.slots = wire_get(&in);
    seat.slot_memory = wire_get(&in);
    seat.many_hosts = wire_get(&in);
    seat.heartbeat_seconds = wire_get_double(&in);
    return seat;
}

/* For the host's workers: those from `first` to the last so far. */
static void slots_divide(struct layout *layout, size_t first, const struct node *node,
                         bool fills_cpus)
{
    size_t workers = layout->worker_count - first;
    size_t slots = MAX(workers, fills_cpus ? resources_slots(node->cpus, node->memory) : 0);
    for (size_t i = 0; i < workers; i++) {
        layout->shapes[first + i].slots = slots / workers + (i < slots % workers);
        layout->slot_memory[first + i] = resources_share(node->memory, slots);
    }
}

void layout_plan(struct layout *layout, const struct node *nodes, size_t rank_count,
                 bool fills_cpus)
{
    *layout = (struct layout){0};
    struct arena *arena = &layout->arena;
    layout->ranks = arena_new(arena, rank_count, sizeof *layout->ranks);
    layout->shapes = arena_new(arena, rank_count, sizeof *layout->shapes);
    layout->slot_memory = arena_new(arena, rank_count, sizeof *layout->slot_memory);
    layout->host_names = arena_new(arena, rank_count, sizeof *layout->host_names);

    struct interner names = {0};
    size_t *hosts = arena_new(arena, rank_count, sizeof *hosts);
    for (size_t rank = 0; rank < rank_count; rank++) {
        hosts[rank] = interner_add(&names, bytes_of(nodes[rank].name));
        layout->host_names[hosts[rank]] = nodes[rank].name;
    }
    for (size_t host = 0; host < names.count; host++) {
        size_t first = layout->worker_count;
        for (size_t rank = 1; rank < rank_count; rank++) {
            if (hosts[rank] != host)
                continue;
            layout->shapes[layout->worker_count].host = host;
            layout->ranks[layout->worker_count++] = (int)rank;
        }
        slots_divide(layout, first, &nodes[layout->ranks[first]], fills_cpus);
    }
    interner_release(&names);
}

void layout_release(struct layout *layout)
{
    arena_release(&layout->arena);
}
