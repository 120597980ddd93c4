/* The table function fairway_apply(REQUEST), which the macros of `fairway query` call. */
#pragma once

#include "sql/apply_run.h"

/* Borrows `applier` for as long as its database is open. */
int apply_function_register(struct applier *applier, struct error *err) MUST_CHECK;
