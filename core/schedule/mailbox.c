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
}

void mailbox_release(struct mailbox *mailbox)
{
    pthread_cond_destroy(&mailbox->has_mail);
    pthread_mutex_destroy(&mailbox->lock);
    buffer_release(&mailbox->reports);
}

void mailbox_post(struct mailbox *mailbox, const struct report *report)
{
    pthread_mutex_lock(&mailbox->lock);
    bool was_empty = !mailbox->reports.size;
    report_put(&mailbox->reports, report);
    pthread_mutex_unlock(&mailbox->lock);
    if (was_empty)
        pthread_cond_signal(&mailbox->has_mail);
}

void mailbox_collect(struct mailbox *mailbox, double seconds, struct buffer *reports)
{
    double until = clock_now() + seconds;
    time_t whole = (time_t)until;
    struct timespec deadline = {whole, (long)((until - (double)whole) * 1e9)};
    pthread_mutex_lock(&mailbox->lock);
    for (bool is_late = seconds <= 0; !mailbox->reports.size && !is_late;)
        is_late = pthread_cond_timedwait(&mailbox->has_mail, &mailbox->lock, &deadline) != 0;
    struct buffer spare = {reports->data, 0, reports->capacity};
    *reports = mailbox->reports;
    mailbox->reports = spare;
    pthread_mutex_unlock(&mailbox->lock);
}
