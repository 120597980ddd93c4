/* The arithmetic of the size target: how big a row group may be, and where files end. */
#pragma once

#include "core/ingest/assemble/piece.h"

/* The most data bytes that a row group with such a footer entry may have. At least 1. */
uint64_t packer_group_room(const struct output_options *output, uint64_t footer_bytes);

/* How many of `count` row groups, at least one, the next file takes. `overhead` is the size of a
 * file without any. */
size_t packer_take(const struct piece *groups, size_t count, uint64_t overhead,
                   uint64_t target_bytes);

/* Whether a file is within 5% of the target or, if it is its folder's last, at most 5% over. */
bool packer_meets_target(uint64_t size, bool is_last, uint64_t target_bytes);
