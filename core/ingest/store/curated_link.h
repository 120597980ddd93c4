/* CURATED/TABLE, as a relative link to the processed table. With output_layer: curated or a
 * transformation there is no link, and these do nothing. */
#pragma once

#include "core/ingest/store/store.h"

/* Fails if something that fairway did not make stands in the link's place. */
int curated_link_check(struct store *store, struct error *err) MUST_CHECK;
/* Makes the link, or mends one that a move has broken. */
int curated_link_make(struct store *store, struct error *err) MUST_CHECK;
