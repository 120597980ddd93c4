#include "core/base/wire.h"

void wire_put(struct buffer *out, uint64_t number)
{
    char *at = buffer_reserve(out, 10);
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    out->size = (size_t)(at - out->data);
}

void wire_put_signed(struct buffer *out, int64_t number)
{
    wire_put(out, ((uint64_t)number << 1) ^ (uint64_t)(number >> 63));
}

void wire_put_double(struct buffer *out, double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    wire_put(out, bits);
}

void wire_put_bytes(struct buffer *out, struct bytes bytes)
{
    wire_put(out, bytes.size);
    buffer_append(out, bytes.data, bytes.size);
}

void wire_put_string(struct buffer *out, const char *text)
{
    wire_put_bytes(out, (struct bytes){text, text ? strlen(text) + 1 : 0});
}

void wire_put_error(struct buffer *out, const struct error *err)
{
    wire_put(out, err->kind);
    wire_put_bytes(out, bytes_of(err->message));
    wire_put_bytes(out, bytes_of(err->hint));
}

static void wire_break(struct wire *in)
{
    *in = (struct wire){{"", 0}, true};
}

uint64_t wire_get(struct wire *in)
{
    uint64_t number = 0;
    for (unsigned shift = 0; in->rest.size && shift < 64; shift += 7) {
        uint8_t byte = (uint8_t)*in->rest.data++;
        in->rest.size--;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    wire_break(in);
    return 0;
}

int64_t wire_get_signed(struct wire *in)
{
    uint64_t number = wire_get(in);
    return (int64_t)((number >> 1) ^ (0 - (number & 1)));
}

double wire_get_double(struct wire *in)
{
    uint64_t bits = wire_get(in);
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

size_t wire_get_count(struct wire *in)
{
    uint64_t count = wire_get(in);
    if (count <= in->rest.size)
        return count;
    wire_break(in);
    return 0;
}

struct bytes wire_get_raw(struct wire *in, size_t size)
{
    if (size > in->rest.size) {
        wire_break(in);
        return in->rest;
    }
    struct bytes bytes = {in->rest.data, size};
    in->rest = (struct bytes){bytes.data + size, in->rest.size - size};
    return bytes;
}

struct bytes wire_get_bytes(struct wire *in)
{
    return wire_get_raw(in, wire_get(in));
}

const char *wire_get_string(struct wire *in)
{
    struct bytes bytes = wire_get_bytes(in);
    if (bytes.size && bytes.data[bytes.size - 1] != '\0')
        wire_break(in);
    if (in->broken)
        return "";
    return bytes.size ? bytes.data : NULL;
}

void wire_get_error(struct wire *in, struct error *err)
{
    enum error_kind kind = (enum error_kind)wire_get(in);
    struct bytes message = wire_get_bytes(in);
    struct bytes hint = wire_get_bytes(in);
    error_set(err, kind, "%.*s", BYTES_ARG(message));
    error_hint(err, "%.*s", BYTES_ARG(hint));
}

int wire_check(const struct wire *in, const char *what, struct error *err)
{
    return in->broken ? error_set(err, ERROR_DAMAGED, "%s is damaged", what) : 0;
}
