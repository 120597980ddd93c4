/* Runs a decoder on a thread of its own, while its reader works on what came before. */
#pragma once

#include "core/read/stream.h"

/* Gives the bytes of `input`, and then its end or its error. Nothing else may use `input` until the
 * result is destroyed. Returns NULL if no thread can be started. */
struct stream *read_ahead_create(struct stream *input);
