#include "orchestrator/local_engine.h"

#include "core/jobs/registry.h"
#include "core/schedule/resources.h"
#include "core/schedule/threads.h"

int local_engine_run(struct run *run, size_t workers, struct error *err)
{
    const struct job_kind *kind = job_kind_find(run->job.kind, err);
    if (!kind)
        return -1;
    return threads_drive(run, kind, workers ? workers : resources_default_workers(), err);
}
