#include "core/read/encoding.h"

#include <errno.h>
#include <iconv.h>

#include "core/read/stream.h"

struct transcoder {
    const char *encoding;
    iconv_t iconv;
    char *next;
    size_t left;
    char chunk[STREAM_CHUNK_BYTES];
};

static bool open_iconv(iconv_t *converter, const char *encoding)
{
    *converter = iconv_open("UTF-8", encoding);
    return (intptr_t)*converter != -1;
}

static bool load_byte(struct charset *charset, iconv_t converter, uint8_t byte)
{
    char *in = (char *)&byte, *out = charset->bytes[byte].utf8;
    size_t in_left = 1, room = CHARSET_MAX_GROWTH;
    if (iconv(converter, &in, &in_left, &out, &room) == (size_t)-1)
        return errno == EILSEQ && byte >= 0x80;
    if (iconv(converter, NULL, NULL, &out, &room) == (size_t)-1)
        return false;
    charset->bytes[byte].size = (uint8_t)(CHARSET_MAX_GROWTH - room);
    return room < CHARSET_MAX_GROWTH &&
           (byte >= 0x80 || charset->bytes[byte].utf8[0] == (char)byte);
}

bool charset_load(struct charset *charset, const char *encoding)
{
    iconv_t converter;
    if (!open_iconv(&converter, encoding))
        return false;
    *charset = (struct charset){0};
    bool fits = true;
    for (size_t byte = 0; fits && byte < COUNT_OF(charset->bytes); byte++)
        fits = load_byte(charset, converter, (uint8_t)byte);
    iconv_close(converter);
    return fits;
}

bool encoding_keeps_offsets(const char *encoding)
{
    struct charset charset;
    return !encoding || charset_load(&charset, encoding);
}

size_t charset_valid_size(const struct charset *charset, struct bytes text)
{
    size_t at = 0;
    while (at < text.size && charset->bytes[(uint8_t)text.data[at]].size)
        at++;
    return at;
}

size_t charset_convert(const struct charset *charset, struct bytes text, char *out)
{
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        memcpy(out + size, charset->bytes[byte].utf8, CHARSET_MAX_GROWTH);
        size += charset->bytes[byte].size;
    }
    return size;
}

struct transcoder *transcoder_create(const char *encoding, struct error *err)
{
    iconv_t converter;
    if (!open_iconv(&converter, encoding)) {
        error_set(err, ERROR_USAGE, "read_options.encoding: \"%s\" is not known", encoding);
        error_hint(err, "`iconv -l` lists the encodings of this system");
        return NULL;
    }
    struct transcoder *transcoder = memory_new(1, sizeof *transcoder);
    transcoder->encoding = encoding;
    transcoder->iconv = converter;
    return transcoder;
}

void transcoder_destroy(struct transcoder *transcoder)
{
    if (transcoder)
        iconv_close(transcoder->iconv);
    free(transcoder);
}

void transcoder_reset(struct transcoder *transcoder)
{
    /* Resetting through iconv() would keep the byte order of the last UTF-16 member. */
    iconv_t fresh;
    if (open_iconv(&fresh, transcoder->encoding)) {
        iconv_close(transcoder->iconv);
        transcoder->iconv = fresh;
    }
    transcoder->next = transcoder->chunk;
    transcoder->left = 0;
}

ssize_t transcoder_read(struct transcoder *transcoder, struct source *source, char *data,
                        size_t size, bool *invalid, struct error *err)
{
    for (size_t room = size;;) {
        size_t status =
            iconv(transcoder->iconv, &transcoder->next, &transcoder->left, &data, &room);
        if (room < size)
            return (ssize_t)(size - room);
        if (status == (size_t)-1 && errno != EINVAL)
            break;
        transcoder->next = memmove(transcoder->chunk, transcoder->next, transcoder->left);
        ssize_t got = source_read(source, transcoder->chunk + transcoder->left,
                                  sizeof transcoder->chunk - transcoder->left, err);
        if (got <= 0 && (got < 0 || transcoder->left == 0))
            return got;
        if (got == 0)
            break;
        transcoder->left += (size_t)got;
    }
    *invalid = true;
    return encoding_error(err, transcoder->encoding, *transcoder->next);
}

int encoding_error(struct error *err, const char *encoding, char byte)
{
    error_set(err, ERROR_DATA, "byte 0x%02X is not valid %s", (uint8_t)byte,
              encoding ? encoding : "UTF-8");
    return error_hint(err, "set read_options.encoding to the file's encoding, such as "
                           "windows-1252, latin1 or utf-16");
}
