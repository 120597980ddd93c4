/* A lock that holds across hosts and needs no flock.
 *
 * The lock is a folder. Each contender puts a claim in it, a file whose name says who it
 * is, and holds the lock if it then sees no other living claim. A claim is dead if its process on
 * this machine is gone, if it is from an earlier start of the same run, or if its holder has not
 * touched it for 20 s. Names are never reused, so anyone may remove a dead claim. */
#pragma once

#include "core/base/error.h"

struct lock;

/* Creates `folder` and its parents. `what` names the thing locked, for messages, and is borrowed.
 * `run` is the id of the run, or NULL for any other command. Waits only as long as it takes to
 * learn whether a holder on another host lives. */
struct lock *lock_take(const char *folder, const char *what, const char *run, struct error *err);
/* Accepts NULL. */
void lock_release(struct lock *lock);

/* Fails if the lock was taken over while this process stood still. */
int lock_check(const struct lock *lock, struct error *err) MUST_CHECK;
