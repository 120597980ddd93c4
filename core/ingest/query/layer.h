/* A project's published tables, as SQL sees them. */
#pragma once

#include "core/ingest/query/view.h"
#include "core/ingest/store/store.h"

/* All of this host that we may use, for one statement at a time. Borrows `temp_dir`. */
struct sql_limits sql_limits_of_host(const char *temp_dir);
/* Fails with ERROR_USAGE, giving the reason, for a table that is stored as HDF5. */
int sql_check_format(const char *table, enum output_format format, struct error *err) MUST_CHECK;
/* The files of a published table. The result lives as long as the store. */
struct table_files table_files_of(struct store *store);
/* Creates a view of the table as its manifest has it now, as for sql_create_view. */
int layer_create_view(struct sql_session *session, const char *name, size_t slot,
                      const struct table_config *table, struct error *err) MUST_CHECK;
