/* Reduces a tensor along any axes. Totals are doubles whatever the dtype, so that those of narrower ones neither
 * overflow nor lose digits. The order of the terms depends on the shape alone, not on the number of threads. */
#pragma once

#include "job.h"

/* Separate running totals let the compiler vectorise a sum without reordering it. */
enum { LANES = 16 };
enum { CHUNK_OF_ELEMENTS = 16 * BLOCK, CHUNK_OF_ROWS = 256, STRIP = 4 * BLOCK };

typedef struct {
    double identity;
    double (*combine)(double a, double b);
    double (*along)(const real *x, int64_t count);               /* the total of an array */
    void (*across)(const real *x, int64_t count, double *totals); /* one more term for each of many totals */
} Fold;

/* Defines the Fold `name`, which combines the value of `term` at each x. */
#define DEFINE_FOLD(name, identity, combine, term)                                                      \
    static inline double name##_term(double x) { return term; }                                         \
    static double name##_along(const real *x, int64_t count) {                                          \
        return fold_along(x, count, identity, combine, name##_term);                                    \
    }                                                                                                   \
    static void name##_across(const real *x, int64_t count, double *totals) {                           \
        for (int64_t i = 0; i < count; i++) totals[i] = combine(totals[i], name##_term(x[i]));          \
    }                                                                                                   \
    static const Fold name = {identity, combine, name##_along, name##_across}

__attribute__((always_inline)) static inline double fold_along(const real *x, int64_t count, double total,
                                                               double combine(double, double), double term(double)) {
    int64_t i = 0;
    if (count >= LANES) {
        double lanes[LANES];
        for (int lane = 0; lane < LANES; lane++) lanes[lane] = total;
        for (; i + LANES <= count; i += LANES)
#pragma GCC unroll 4 /* a loop that GCC unrolls whole is no longer one that it vectorises */
            for (int lane = 0; lane < LANES; lane++) lanes[lane] = combine(lanes[lane], term(x[i + lane]));
        for (int lane = 0; lane < LANES; lane++) total = combine(total, lanes[lane]);
    }
    for (; i < count; i++) total = combine(total, term(x[i]));
    return total;
}

static inline double plus(double a, double b) { return a + b; }
/* Unlike fmax and fmin, these keep a NaN. */
static inline double larger(double a, double b) { return a > b || a != a ? a : b; }
static inline double smaller(double a, double b) { return a < b || a != a ? a : b; }

DEFINE_FOLD(SUM, 0, plus, x);
DEFINE_FOLD(SUM_OF_SQUARES, 0, plus, (x * x));
DEFINE_FOLD(MAXIMUM, -INFINITY, larger, x);

static double dot(const real *a, const real *b, int64_t count) {
    double lanes[LANES] = {0}, total = 0;
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (int lane = 0; lane < LANES; lane++) lanes[lane] += (double)a[i + lane] * b[i + lane];
    for (; i < count; i++) total += (double)a[i] * b[i];
    for (int lane = 0; lane < LANES; lane++) total += lanes[lane];
    return total;
}

/* `x` is arranged as [outer, length, inner], and the middle axis goes. That axis is cut into chunks, so that even a
 * single total spreads over the threads, and the last into strips. An item is one strip of one chunk. */
typedef struct {
    const Fold *fold;
    View x;
    int64_t outer, length, inner;
    int64_t chunk_length, chunks, strips;
    double *subtotals; /* [outer, chunks, inner] */
} Folding;

static double fold_range(const Folding *f, int64_t first, int64_t end) {
    real buffer[BLOCK];
    double total = f->fold->identity;
    for (; first < end; first += BLOCK) {
        int64_t count = least(BLOCK, end - first);
        total = f->fold->combine(total, f->fold->along(load(&f->x, first, count, buffer), count));
    }
    return total;
}

/* Goes through memory in order, with one running total for each column. */
static void fold_strip(const Folding *f, int64_t first_row, int64_t end_row, int64_t first_column, double *totals) {
    real buffer[BLOCK];
    int64_t end_column = least(first_column + STRIP, f->inner);
    for (int64_t column = first_column; column < end_column; column++) totals[column] = f->fold->identity;
    for (int64_t row = first_row; row < end_row; row++)
        for (int64_t column = first_column; column < end_column; column += BLOCK) {
            int64_t count = least(BLOCK, end_column - column);
            f->fold->across(load(&f->x, row * f->inner + column, count, buffer), count, totals + column);
        }
}

static bool fold_items(const void *work, int64_t first, int64_t end) {
    const Folding *f = work;
    for (int64_t item = first; item < end; item++) {
        int64_t chunk = item / f->strips, base = chunk / f->chunks * f->length;
        int64_t start = chunk % f->chunks * f->chunk_length, stop = least(start + f->chunk_length, f->length);
        if (f->inner == 1)
            f->subtotals[chunk] = fold_range(f, base + start, base + stop);
        else
            fold_strip(f, base + start, base + stop, item % f->strips * STRIP, f->subtotals + chunk * f->inner);
    }
    return true;
}

static void combine_chunks(const Folding *f, double *totals) {
    const double *subtotal = f->subtotals;
    for (int64_t outer = 0; outer < f->outer; outer++, totals += f->inner)
        for (int64_t chunk = 0; chunk < f->chunks; chunk++)
            for (int64_t i = 0; i < f->inner; i++, subtotal++)
                totals[i] = chunk == 0 ? *subtotal : f->fold->combine(totals[i], *subtotal);
}

/* The axes after the last that is reduced, if they are long enough to vectorise across. */
static Axes inner_axes(const View *x, Axes reduced) {
    int first = x->rank;
    while (first > 0 && !(reduced >> (first - 1) & 1)) first--;
    return count_along(x, axes_from(first, x->rank)) < LANES ? 0 : axes_from(first, x->rank);
}

/* Returns a row-major tensor of doubles, in which the reduced axes have length 1. */
static View reduce(Context *context, const Fold *fold, const View *x, Axes axes) {
    Axes inner = inner_axes(x, axes);
    Folding f = {.fold = fold, .x = row_by_row(x, x, axes | inner), .outer = count_along(x, ~(axes | inner))};
    f.length = count_along(x, axes);
    f.inner = count_along(x, inner);
    f.chunk_length = inner ? CHUNK_OF_ROWS : CHUNK_OF_ELEMENTS;
    f.chunks = f.length ? pieces(f.length, f.chunk_length) : 1;
    f.strips = pieces(f.inner, STRIP);

    View shape = with_axes_as_one(x, axes), totals = scratch(context, DOUBLE, &shape), subtotals = totals;
    if (f.chunks > 1) subtotals = scratch(context, DOUBLE, &(View){.rank = 3, .shape = {f.outer, f.chunks, f.inner}});
    f.subtotals = (void *)subtotals.data;
    int64_t cost = least(f.length, f.chunk_length) * least(f.inner, STRIP);
    parallel_for(context, fold_items, &f, f.outer * f.chunks * f.strips, cost);
    if (f.chunks > 1 && !context->out_of_memory) combine_chunks(&f, (void *)totals.data);
    return totals;
}

/* The totals as an array, for a last step such as a square root. Returns their number. */
static int64_t totals_of(const Context *context, const View *totals, double **array) {
    *array = (void *)totals->data;
    return context->out_of_memory ? 0 : count_of(totals);
}
