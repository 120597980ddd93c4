#include "core/ingest/assemble/hdf5_curve.h"

#include <stdbool.h>

#include "core/base/memory.h"

/* The origin is a knot too, and is not stored. */
static struct knot knot_before(const struct curve *curve, size_t index)
{
    return index ? curve->knots[index - 1] : (struct knot){0, 0};
}

/* The first knot beyond a row, or beyond some bytes. */
static size_t find_after(const struct curve *curve, double value, bool by_row)
{
    size_t low = 0, high = curve->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((by_row ? curve->knots[middle].row : curve->knots[middle].bytes) > value)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static double interpolate(const struct curve *curve, double value, bool by_row)
{
    size_t after = find_after(curve, value, by_row);
    struct knot from = knot_before(curve, after);
    if (after == curve->count)
        return by_row ? from.bytes : from.row;
    double rows = curve->knots[after].row - from.row;
    double bytes = curve->knots[after].bytes - from.bytes;
    return by_row ? from.bytes + (value - from.row) / rows * bytes
                  : from.row + (value - from.bytes) / bytes * rows;
}

double curve_bytes_at(const struct curve *curve, double row)
{
    return interpolate(curve, row, true);
}

double curve_row_at(const struct curve *curve, double bytes)
{
    return interpolate(curve, bytes, false);
}

void curve_extend(struct curve *curve, double row, double bytes)
{
    struct knot last = knot_before(curve, curve->count);
    if (row <= last.row)
        return;
    curve->knots = memory_grow(curve->knots, &curve->capacity, curve->count + 1, sizeof last);
    curve->knots[curve->count++] = (struct knot){row, last.bytes + bytes};
}

void curve_follow(struct curve *curve, const struct curve *other, double row)
{
    double at = knot_before(curve, curve->count).row;
    for (size_t i = find_after(other, at, true); at < row; i++) {
        double next = i < other->count ? MIN(other->knots[i].row, row) : row;
        curve_extend(curve, next, curve_bytes_at(other, next) - curve_bytes_at(other, at));
        at = next;
    }
}

void curve_release(struct curve *curve)
{
    free(curve->knots);
    *curve = (struct curve){0};
}
