/* Text in encodings other than UTF-8, through iconv. */
#pragma once

#include "core/read/source.h"

enum { CHARSET_MAX_GROWTH = 3 };

/* An encoding that is ASCII plus one character for each higher byte, such as Latin-1. Its text is
 * cut into cells as it stands and converted afterwards, so byte positions hold and files split. */
struct charset {
    struct {
        char utf8[CHARSET_MAX_GROWTH];
        uint8_t size; /* 0: the byte stands for nothing */
    } bytes[256];
};

/* Returns false for an encoding of any other kind. */
bool charset_load(struct charset *charset, const char *encoding);
/* Whether text is cut into cells as it stands: in UTF-8, which is NULL, or in a charset. */
bool encoding_keeps_offsets(const char *encoding);
/* The number of leading bytes that stand for characters. */
size_t charset_valid_size(const struct charset *charset, struct bytes text);
/* Returns the size written. `out` needs CHARSET_MAX_GROWTH bytes for each of the text's. */
size_t charset_convert(const struct charset *charset, struct bytes text, char *out);

/* Converts a member in any encoding to UTF-8 while it is read. */
struct transcoder;

struct transcoder *transcoder_create(const char *encoding, struct error *err);
void transcoder_destroy(struct transcoder *transcoder);
/* Call it before each member. */
void transcoder_reset(struct transcoder *transcoder);
/* As source_read, with room for at least 16 bytes. Gives all text before bytes that are not valid,
 * and then fails and sets *invalid. */
ssize_t transcoder_read(struct transcoder *transcoder, struct source *source, char *data,
                        size_t size, bool *invalid, struct error *err) MUST_CHECK;

/* Fails with ERROR_DATA, saying that `byte` is not valid in `encoding` (NULL for UTF-8). */
int encoding_error(struct error *err, const char *encoding, char byte);
