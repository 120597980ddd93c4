/* The part of a member's text that is in memory. A zeroed window is ready for window_open. */
#pragma once

#include "core/read/encoding.h"

/* This many bytes are readable before and after every view. */
enum { WINDOW_PADDING = 64 };

struct window {
    struct source *source;
    struct transcoder *transcoder; /* borrowed; NULL to take the bytes as they are */
    struct buffer buffer;
    size_t at;       /* of the first byte not yet passed, in the buffer */
    uint64_t offset; /* of the same byte, in the member */
    bool ended;      /* the buffer holds the member's last byte */
    bool patched;    /* and after it, a line end that the member lacks */
    bool invalid;    /* the transcoder failed on what follows the buffer */
};

struct view {
    char *data;
    size_t size;
    bool last; /* it reaches the member's end, and so ends in a line end unless it is empty */
};

void window_open(struct window *window, struct source *source, struct transcoder *transcoder);
void window_release(struct window *window);
/* Jumps to an offset in a splittable member. */
void window_seek(struct window *window, uint64_t offset);
/* The next `size` bytes, or all that are left; one fewer rather than cut a CRLF in two. Earlier
 * views become invalid. */
int window_view(struct window *window, size_t size, struct view *view,
                struct error *err) MUST_CHECK;
/* Passes bytes of the last view. */
void window_pass(struct window *window, size_t size);
/* Passes the next line, but stops at the offset `limit`. Returns 1, or 0 if there is no text. */
int window_pass_line(struct window *window, uint64_t limit, struct error *err) MUST_CHECK;
/* Padded room that follows the text, until the next view. It moves the last view's bytes, so call
 * it before passing them, and returns where they are now in *text. */
char *window_spare_room(struct window *window, size_t size, char **text);
/* All that is in memory and not yet passed. */
struct bytes window_rest(const struct window *window);

/* A line ends in LF, CRLF or CR. */
static inline bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

static inline size_t line_end_size(const char *end)
{
    return 1 + (size_t)((end[0] == '\r') & (end[1] == '\n'));
}

/* The bytes before the first line end, or all if there is none. */
size_t line_size(struct bytes text);
uint64_t line_ends_in(struct bytes text);
