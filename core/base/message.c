#include "core/base/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/memory.h"

void message_print(const char *format, ...)
{
    char text[8192];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    fprintf(stderr, "%sfairway: %s\n", isatty(STDERR_FILENO) ? "\r\033[K" : "", text);
}

struct short_text size_text(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%.*f %s", unit > 0, size, units[unit]);
    return out;
}

struct short_text duration_text(double seconds)
{
    struct short_text out;
    long whole = (long)seconds;
    if (seconds < 60)
        snprintf(out.text, sizeof out.text, "%.*f s", seconds < 10 ? 2 : 0, seconds);
    else if (seconds < 3600)
        snprintf(out.text, sizeof out.text, "%ld min %ld s", whole / 60, whole % 60);
    else
        snprintf(out.text, sizeof out.text, "%ld h %ld min", whole / 3600, whole / 60 % 60);
    return out;
}

struct short_text quoted_text(struct bytes value)
{
    enum { SHOWN = 100, LONGEST_CHARACTER = 4 };
    struct short_text out = {"\""};
    size_t used = 1;
    size_t at = 0;
    for (; at < value.size && used < SHOWN + LONGEST_CHARACTER; at++) {
        unsigned char byte = (unsigned char)value.data[at];
        if (used >= SHOWN && (byte & 0xc0) != 0x80)
            break;
        if (byte < ' ' || byte == 0x7f)
            used += (size_t)snprintf(out.text + used, sizeof out.text - used, "\\x%02x", byte);
        else
            out.text[used++] = (char)byte;
    }
    snprintf(out.text + used, sizeof out.text - used, "%s\"", at < value.size ? "..." : "");
    return out;
}
