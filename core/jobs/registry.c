#include "core/jobs/registry.h"

#include "core/ingest/ingest.h"
#include "core/ingest/query/summary_job.h"
#include "core/ingest/schema_job.h"
#include "core/jobs/probe.h"
#include "core/map/map_job.h"

static const struct job_kind *const kinds[] = {
    &ingest_job_kind,
    &schema_job_kind,
    &summary_job_kind,
    &map_job_kind,
    &apply_job_kind,
    &probe_job_kind,
    NULL,
};

const struct job_kind *job_kind_find(const char *name, struct error *err)
{
    for (const struct job_kind *const *kind = kinds; *kind; kind++)
        if (strcmp((*kind)->name, name) == 0)
            return *kind;
    error_set(err, ERROR_FAILED, "this fairway cannot run jobs of the kind \"%s\"", name);
    return NULL;
}
