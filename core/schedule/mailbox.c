#include "core/schedule/mailbox.h"

#include "core/base/clock.h"

void mailbox_init(struct mailbox *mailbox)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&mailbox->has_mail, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&mailbox->lock, NULL);
    mailbox->reports = (struct buffer){0};
    mailbox->is_urgent = false;
}

void mailbox_release(struct mailbox *mailbox)
{
    pthread_cond_destroy(&mailbox->has_mail);
    pthread_mutex_destroy(&mailbox->lock);
    buffer_release(&mailbox->reports);
}

void mailbox_post(struct mailbox *mailbox, const struct report *report, bool is_urgent)
{
    pthread_mutex_lock(&mailbox->lock);
    bool wakes = is_urgent && !mailbox->is_urgent;
    mailbox->is_urgent |= is_urgent;
    report_put(&mailbox->reports, report);
    pthread_mutex_unlock(&mailbox->lock);
    if (wakes)
        pthread_cond_signal(&mailbox->has_mail);
}

void mailbox_collect(struct mailbox *mailbox, double seconds, struct buffer *reports)
{
    double until = clock_now() + seconds;
    time_t whole = (time_t)until;
    struct timespec deadline = {whole, (long)((until - (double)whole) * 1e9)};
    pthread_mutex_lock(&mailbox->lock);
    for (bool is_late = seconds <= 0; !mailbox->is_urgent && !is_late;)
        is_late = pthread_cond_timedwait(&mailbox->has_mail, &mailbox->lock, &deadline) != 0;
    struct buffer spare = {reports->data, 0, reports->capacity};
    *reports = mailbox->reports;
    mailbox->reports = spare;
    mailbox->is_urgent = false;
    pthread_mutex_unlock(&mailbox->lock);
}
