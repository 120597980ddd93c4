/* How failures travel. A function that can fail takes a struct error last, and on failure fills
 * it and returns -1 (or NULL). */
#pragma once

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Passes a failure up. Only for functions that have nothing to release. */
#define TRY(call)       \
    do {                \
        if ((call) < 0) \
            return -1;  \
    } while (0)

enum error_kind {
    ERROR_NONE,
    ERROR_FAILED,      /* would fail again: exit 1 */
    ERROR_SYSTEM,      /* a system call failed, and a retry may work: exit 1 */
    ERROR_USAGE,       /* bad usage or config: exit 2 */
    ERROR_DATA,        /* the data broke its schema or a validation: exit 115 */
    ERROR_INTERRUPTED, /* a signal stopped the run, and its work is saved: exit 1 */
    ERROR_DAMAGED,     /* staged work is missing or fails its checksum: exit 1 */
};

struct error {
    enum error_kind kind;
    char message[8192]; /* where and what; may hold several lines */
    char hint[512];     /* what to do, or empty */
};

/* Each of these returns -1, so that a caller can `return error_set(...)`. */
int error_set(struct error *err, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3);
/* Appends the text of errno, and sets ERROR_SYSTEM. */
int error_system(struct error *err, const char *format, ...) PRINTF_LIKE(2);
int error_hint(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* Puts "PREFIX: " before the message. */
int error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2);

int error_exit_code(const struct error *err);
/* Prints the message and hint on stderr, and returns the exit code. */
int error_report(const struct error *err);
