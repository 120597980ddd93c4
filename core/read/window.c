#include "core/read/window.h"

/* Small files come in with one system call. */
enum { LEAST_READ_BYTES = 32 << 10, LINE_STEP_BYTES = 4 << 10 };

static void start_at(struct window *window, uint64_t offset)
{
    window->buffer.size = 0;
    memset(buffer_reserve(&window->buffer, WINDOW_PADDING), 0, WINDOW_PADDING);
    window->buffer.size = window->at = WINDOW_PADDING;
    window->offset = offset;
    window->ended = window->patched = window->invalid = false;
    source_seek(window->source, offset);
}

void window_open(struct window *window, struct source *source, struct transcoder *transcoder)
{
    window->source = source;
    window->transcoder = transcoder;
    if (transcoder)
        transcoder_reset(transcoder);
    start_at(window, 0);
}

void window_release(struct window *window)
{
    buffer_release(&window->buffer);
}

struct bytes window_rest(const struct window *window)
{
    return (struct bytes){window->buffer.data + window->at, window->buffer.size - window->at};
}

void window_seek(struct window *window, uint64_t offset)
{
    if (offset >= window->offset && offset - window->offset + 1 < window_rest(window).size)
        window_pass(window, offset - window->offset);
    else
        start_at(window, offset);
}

static int read_more(struct window *window, size_t wanted, struct error *err)
{
    struct buffer *buffer = &window->buffer;
    size_t size = MAX(wanted, LEAST_READ_BYTES);
    char *room = buffer_reserve(buffer, size + WINDOW_PADDING);
    ssize_t got = window->transcoder ? transcoder_read(window->transcoder, window->source, room,
                                                       size, &window->invalid, err)
                                     : source_read(window->source, room, size, err);
    TRY(got);
    buffer->size += (size_t)got;
    window->ended = got == 0;
    window->patched = window->ended && buffer->size > window->at && room[-1] != '\n';
    if (window->patched)
        buffer->data[buffer->size++] = '\n';
    memset(buffer->data + buffer->size, 0, WINDOW_PADDING);
    return 0;
}

int window_view(struct window *window, size_t size, struct view *view, struct error *err)
{
    /* Looking one byte further tells whether the view is the last, whatever was read before. */
    struct bytes rest = window_rest(window);
    if (rest.size <= size && !window->ended && window->at > WINDOW_PADDING) {
        memmove(window->buffer.data + WINDOW_PADDING, rest.data, rest.size);
        window->at = WINDOW_PADDING;
        window->buffer.size = WINDOW_PADDING + rest.size;
    }
    for (; rest.size <= size && !window->ended; rest = window_rest(window))
        TRY(read_more(window, size + 1 - rest.size, err));
    bool last = rest.size - window->patched <= size;
    *view = (struct view){window->buffer.data + window->at, last ? rest.size : size, last};
    if (!last && view->data[size - 1] == '\r')
        view->size--;
    return 0;
}

void window_pass(struct window *window, size_t size)
{
    window->at += size;
    window->offset += size;
    /* The added line end has no offset of its own, and is no line by itself. */
    if (window->patched && window->at + 1 >= window->buffer.size) {
        window->offset -= window->at == window->buffer.size;
        window->at = window->buffer.size;
        window->patched = false;
    }
}

int window_pass_line(struct window *window, uint64_t limit, struct error *err)
{
    while (window->offset < limit) {
        struct view view;
        TRY(window_view(window, LINE_STEP_BYTES, &view, err));
        if (view.size == 0)
            return 0;
        size_t size = line_size((struct bytes){view.data, view.size});
        if (size < view.size) {
            window_pass(window, size + line_end_size(view.data + size));
            break;
        }
        window_pass(window, MIN(size, limit - window->offset));
    }
    return 1;
}

char *window_spare_room(struct window *window, size_t size, char **text)
{
    char *room = buffer_reserve(&window->buffer, size + WINDOW_PADDING);
    *text = window->buffer.data + window->at;
    return room;
}

size_t line_size(struct bytes text)
{
    size_t size = 0;
    while (size < text.size && !is_line_end(text.data[size]))
        size++;
    return size;
}

uint64_t line_ends_in(struct bytes text)
{
    uint64_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += text.data[i] == '\r' || (text.data[i] == '\n' && (!i || text.data[i - 1] != '\r'));
    return count;
}
