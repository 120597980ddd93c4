#include "core/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(struct error *err, const char *text)
{
    size_t used = strlen(err->message);
    size_t room = sizeof err->message - used - 1;
    strncat(err->message, ": ", room);
    if (room > 2)
        strncat(err->message, text, room - 2);
}

int error_set(struct error *err, enum error_kind kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    err->kind = kind;
    err->hint[0] = '\0';
    return -1;
}

int error_system(struct error *err, const char *format, ...)
{
    int number = errno;
    char scratch[128];
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    append(err, strerror_r(number, scratch, sizeof scratch));
    err->kind = ERROR_SYSTEM;
    err->hint[0] = '\0';
    if (number == ENOSPC || number == EDQUOT) {
        err->kind = ERROR_FAILED;
        error_hint(err, "free some space or quota and run the same command again; "
                        "finished work is kept");
    }
    errno = number;
    return -1;
}

int error_hint(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->hint, sizeof err->hint, format, args);
    va_end(args);
    return -1;
}

int error_prefix(struct error *err, const char *format, ...)
{
    char rest[sizeof err->message];
    memcpy(rest, err->message, sizeof rest);
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    append(err, rest);
    return -1;
}

int error_exit_code(const struct error *err)
{
    switch (err->kind) {
    case ERROR_USAGE:
        return 2;
    case ERROR_DATA:
        return 115;
    default:
        return 1;
    }
}

int error_report(const struct error *err)
{
    fprintf(stderr, "fairway: %s\n", err->message);
    if (err->hint[0])
        fprintf(stderr, "  hint: %s\n", err->hint);
    return error_exit_code(err);
}
