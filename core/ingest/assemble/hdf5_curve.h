/* An estimate of the bytes that a run of rows takes in a file: a rising line, straight between its
 * knots, from the bytes before each row. A zeroed curve is empty. */
#pragma once

#include <stddef.h>

struct knot {
    double row, bytes;
};

struct curve {
    struct knot *knots;
    size_t count, capacity;
};

/* Beyond its last knot, a curve is level. */
double curve_bytes_at(const struct curve *curve, double row);
double curve_row_at(const struct curve *curve, double bytes);

/* Extends the curve to `row`, by `bytes`. */
void curve_extend(struct curve *curve, double row, double bytes);
/* Extends the curve to `row`, with the slopes that `other` has there. */
void curve_follow(struct curve *curve, const struct curve *other, double row);
void curve_release(struct curve *curve);
