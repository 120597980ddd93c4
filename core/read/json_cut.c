#include "core/read/json_cut.h"

#include "core/base/cpu.h"
#include "core/base/memory.h"
#include "core/base/word.h"

#include <stdlib.h>

static inline bool is_space(char byte)
{
    return (unsigned char)byte <= ' ' &&
           (byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r');
}

ALWAYS_INLINE size_t skip_space(struct bytes text, size_t at)
{
    while (at < text.size && is_space(text.data[at]))
        at++;
    return at;
}

size_t json_skip_space(struct bytes text, size_t at)
{
    return skip_space(text, at);
}

/* The lowest bit that is set marks the first such byte. */
static inline uint64_t find_byte(uint64_t word, char byte)
{
    const uint64_t ones = 0x0101010101010101;
    word ^= ones * (unsigned char)byte;
    return (word - ones) & ~word & ones << 7;
}

/* Each of these gives the position after what starts at `at`: text.size or more if it has no end.
 */

ALWAYS_INLINE size_t skip_string(struct bytes text, size_t at)
{
    for (at++; at < text.size;) {
        uint64_t word = word_load(text.data + at);
        uint64_t marks = find_byte(word, '"') | find_byte(word, '\\');
        if (!marks) {
            at += sizeof word;
            continue;
        }
        at += (size_t)__builtin_ctzll(marks) / 8;
        if (text.data[at] == '"')
            return at + 1;
        at += 2;
    }
    return at;
}

static size_t skip_nested(struct bytes text, size_t at)
{
    size_t depth = 0;
    do {
        char byte = text.data[at];
        depth += (size_t)(byte == '{' || byte == '[') - (byte == '}' || byte == ']');
        at = byte == '"' ? skip_string(text, at) : at + 1;
    } while (depth && at < text.size);
    return at;
}

ALWAYS_INLINE size_t skip_word(struct bytes text, size_t at)
{
    size_t start = at;
    for (; at < text.size; at += sizeof(uint64_t)) {
        uint64_t word = word_load(text.data + at);
        uint64_t marks = find_byte(word, ',') | find_byte(word, '}');
        if (marks) {
            at += (size_t)__builtin_ctzll(marks) / 8;
            break;
        }
    }
    while (at < text.size + 1 && at > start && is_space(text.data[at - 1]))
        at--;
    return at;
}

ALWAYS_INLINE size_t skip_value(struct bytes text, size_t at)
{
    char byte = text.data[at];
    if (byte == '"')
        return skip_string(text, at);
    return byte == '{' || byte == '[' ? skip_nested(text, at) : skip_word(text, at);
}

/* Passes `mark` and the space around it. */
ALWAYS_INLINE bool take(struct bytes text, size_t *at, char mark)
{
    *at = skip_space(text, *at);
    if (*at >= text.size || text.data[*at] != mark)
        return false;
    *at = skip_space(text, *at + 1);
    return true;
}

enum json_cut json_cut_object(struct bytes text, size_t *position, struct json_pairs *pairs)
{
    size_t at = *position;
    bool is_open = take(text, &at, '{');
    for (bool more = is_open; more && at < text.size && text.data[at] == '"';) {
        size_t key = at + 1;
        at = skip_string(text, at);
        size_t key_end = at - 1;
        if (!(is_open = take(text, &at, ':') && at < text.size))
            break;
        size_t value = at;
        at = skip_value(text, at);
        if (pairs->count == pairs->capacity)
            pairs->items =
                memory_grow(pairs->items, &pairs->capacity, pairs->count + 1, sizeof *pairs->items);
        pairs->items[pairs->count++] = (struct json_pair){
            {(uint32_t)key, (uint32_t)(key_end - key)}, {(uint32_t)value, (uint32_t)(at - value)}};
        more = take(text, &at, ',');
    }
    bool is_whole = is_open && at < text.size && text.data[at] == '}';
    *position = MIN(at + is_whole, text.size);
    return is_whole ? JSON_CUT_WHOLE : at >= text.size ? JSON_CUT_SHORT : JSON_CUT_BROKEN;
}

static uint32_t code_unit(const char *digits)
{
    return (uint32_t)strtoul((char[]){digits[0], digits[1], digits[2], digits[3], 0}, NULL, 16);
}

static size_t put_utf8(char *out, uint32_t point)
{
    size_t size = 1 + (point > 0x7f) + (point > 0x7ff) + (point > 0xffff);
    for (size_t i = size - 1; i > 0; i--, point >>= 6)
        out[i] = (char)(0x80 | (point & 0x3f));
    out[0] = (char)(size == 1 ? point : 0xff00 >> size | point);
    return size;
}

size_t json_unescape(char *text, size_t size)
{
    static const char letters[128] = {['b'] = '\b', ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r',
                                      ['t'] = '\t', ['"'] = '"',  ['\\'] = '\\', ['/'] = '/'};
    char *out = text;
    for (const char *in = text, *end = text + size; in < end;) {
        if (*in != '\\') {
            *out++ = *in++;
        } else if (in[1] != 'u') {
            *out++ = letters[in[1] & 0x7f];
            in += 2;
        } else {
            uint32_t point = code_unit(in + 2);
            bool is_pair = (point & 0xfc00) == 0xd800;
            if (is_pair)
                point = 0x10000 + ((point & 0x3ff) << 10 | (code_unit(in + 8) & 0x3ff));
            in += is_pair ? 12 : 6;
            out += put_utf8(out, point);
        }
    }
    return (size_t)(out - text);
}

size_t json_compact(char *text, size_t size)
{
    struct bytes all = {text, size};
    size_t kept = 0;
    for (size_t at = 0; (at = skip_space(all, at)) < size;) {
        kept -= (text[at] == ']' || text[at] == '}') && text[kept - 1] == ',';
        for (size_t end = text[at] == '"' ? skip_string(all, at) : at + 1; at < end;)
            text[kept++] = text[at++];
    }
    return kept;
}
