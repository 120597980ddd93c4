#include "core/read/read_ahead.h"

#include <pthread.h>

#include "core/base/memory.h"

/* Enough for the decoder to go on while the reader writes a row group. */
enum { CHUNK_BYTES = 256 << 10, CHUNK_COUNT = 64 };

struct chunk {
    size_t size;
    char data[CHUNK_BYTES];
};

struct read_ahead {
    struct stream stream;
    struct stream *input;
    pthread_t thread;
    struct chunk *chunks; /* a ring */
    size_t offset;        /* the reader's, in its chunk */
    struct error failure; /* the reader's once the input has ended */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t filled, emptied;
    bool has_ended, has_failed, is_unwanted;
};

/* Returns the input's last answer. */
static ssize_t fill(struct read_ahead *self, struct chunk *chunk)
{
    ssize_t got = 1;
    for (chunk->size = 0; got > 0 && chunk->size < CHUNK_BYTES; chunk->size += (size_t)MAX(got, 0))
        got = self->input->read(self->input, chunk->data + chunk->size, CHUNK_BYTES - chunk->size,
                                &self->failure);
    return got;
}

static void *fill_ring(void *arg)
{
    struct read_ahead *self = arg;
    pthread_mutex_lock(&self->lock);
    while (!self->has_ended && !self->is_unwanted) {
        if (self->filled - self->emptied == CHUNK_COUNT) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        struct chunk *chunk = &self->chunks[self->filled % CHUNK_COUNT];
        pthread_mutex_unlock(&self->lock);
        ssize_t got = fill(self, chunk);
        pthread_mutex_lock(&self->lock);
        self->filled += chunk->size > 0;
        self->has_ended = got <= 0;
        self->has_failed = got < 0;
        pthread_cond_signal(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static ssize_t ring_read(struct stream *stream, void *data, size_t size, struct error *err)
{
    struct read_ahead *self = (struct read_ahead *)stream;
    pthread_mutex_lock(&self->lock);
    while (self->filled == self->emptied && !self->has_ended)
        pthread_cond_wait(&self->changed, &self->lock);
    bool is_empty = self->filled == self->emptied;
    pthread_mutex_unlock(&self->lock);
    if (is_empty && self->has_failed)
        *err = self->failure;
    if (is_empty)
        return self->has_failed ? -1 : 0;

    const struct chunk *chunk = &self->chunks[self->emptied % CHUNK_COUNT];
    size = MIN(size, chunk->size - self->offset);
    memcpy(data, chunk->data + self->offset, size);
    self->offset += size;
    if (self->offset == chunk->size) {
        self->offset = 0;
        pthread_mutex_lock(&self->lock);
        self->emptied++;
        pthread_cond_signal(&self->changed);
        pthread_mutex_unlock(&self->lock);
    }
    return (ssize_t)size;
}

static void ring_free(struct read_ahead *self)
{
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self->chunks);
    free(self);
}

static void ring_destroy(struct stream *stream)
{
    struct read_ahead *self = (struct read_ahead *)stream;
    pthread_mutex_lock(&self->lock);
    self->is_unwanted = true;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->thread, NULL);
    ring_free(self);
}

struct stream *read_ahead_create(struct stream *input)
{
    struct read_ahead *self = memory_new(1, sizeof *self);
    self->stream = (struct stream){ring_read, ring_destroy};
    self->input = input;
    self->chunks = memory_resize(NULL, CHUNK_COUNT, sizeof *self->chunks);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    if (pthread_create(&self->thread, NULL, fill_ring, self) == 0)
        return &self->stream;
    ring_free(self);
    return NULL;
}
