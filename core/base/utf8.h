/* Checks text. */
#pragma once

#include "core/base/buffer.h"

/* The number of leading bytes that are ASCII. */
size_t ascii_size(struct bytes text);
/* The number of leading bytes that are whole, valid UTF-8 characters. */
size_t utf8_valid_size(struct bytes text);

static inline bool utf8_is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Of one that the text starts with; else 0. */
static inline size_t byte_order_mark_size(struct bytes text)
{
    return text.size >= 3 && memcmp(text.data, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
}
