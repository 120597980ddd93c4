#include "core/jobs/probe.h"

#include <unistd.h>

#include "core/base/file.h"
#include "core/base/wire.h"

void probe_spec_put(struct buffer *out, struct string_list markers)
{
    wire_put(out, markers.count);
    for (size_t i = 0; i < markers.count; i++)
        wire_put_bytes(out, bytes_of(markers.items[i]));
}

static int folder_probe(struct pool *pool, struct bytes marker, struct error *err)
{
    char *path = string_format("%.*s", BYTES_ARG(marker));
    char *folder = path_parent(path);
    int result;
    if (access(path, F_OK) == 0) {
        result = pool_check_shared(pool, folder, err);
    } else {
        error_set(err, ERROR_FAILED, "the compute nodes cannot see what this host writes in %s",
                  folder);
        result = error_hint(err, "choose a folder on a file system that all nodes share");
    }
    free(folder);
    free(path);
    return result;
}

static int drive(struct pool *pool, struct bytes spec, struct error *err)
{
    if (!pool_has_many_hosts(pool)) {
        error_set(err, ERROR_FAILED, "the launcher started every rank on one node");
        return error_hint(err, "use srun as slurm.launcher, or an MPI built with Slurm support");
    }
    struct wire in = wire_open(spec);
    for (size_t count = wire_get_count(&in); count > 0; count--) {
        struct bytes marker = wire_get_bytes(&in);
        TRY(wire_check(&in, "the job's folders", err));
        TRY(folder_probe(pool, marker, err));
    }
    return 0;
}

const struct job_kind probe_job_kind = {"doctor", drive, (const struct task_kind *const[]){NULL}};
