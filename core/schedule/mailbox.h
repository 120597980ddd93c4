/* Where many threads leave reports for one. */
#pragma once

#include <pthread.h>

#include "core/schedule/protocol.h"

struct mailbox {
    pthread_mutex_t lock;
    pthread_cond_t has_mail;
    struct buffer reports;
    bool is_urgent; /* some report is */
};

void mailbox_init(struct mailbox *mailbox);
void mailbox_release(struct mailbox *mailbox);

void mailbox_post(struct mailbox *mailbox, const struct report *report, bool is_urgent);
/* Replaces `reports` with all that were posted, waiting up to `seconds` for an urgent one. */
void mailbox_collect(struct mailbox *mailbox, double seconds, struct buffer *reports);
