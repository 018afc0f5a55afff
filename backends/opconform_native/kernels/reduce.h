/* Reduces a tensor along any axes. Totals are doubles whatever the dtype, so that those of narrower ones neither
 * overflow nor lose digits. The order of the terms depends on the shape alone, not on the number of threads. */
#pragma once

#include "job.h"

/* Separate running totals let the compiler vectorise a sum without reordering it. */
enum { LANES = 16, CHUNK = 16 * BLOCK };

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
static inline double larger(double a, double b) { return (a > b) | (a != a) ? a : b; }
static inline double smaller(double a, double b) { return (a < b) | (a != a) ? a : b; }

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

/* `x` is arranged as [outer, length, inner], and the middle axis goes. An item is one piece of one outer index. */
typedef struct {
    const Fold *fold;
    View x;
    int64_t length, inner, pieces;
    double *totals;
} Folding;

/* For inner = 1. A piece is a chunk of a row, so that even a single long row spreads over the threads. */
static bool fold_chunks(const void *work, int64_t first, int64_t end) {
    const Folding *f = work;
    real buffer[BLOCK];
    for (int64_t item = first; item < end; item++) {
        int64_t row = item / f->pieces, start = item % f->pieces * CHUNK, stop = least(start + CHUNK, f->length);
        double total = f->fold->identity;
        for (; start < stop; start += BLOCK) {
            int64_t count = least(BLOCK, stop - start);
            total = f->fold->combine(total, f->fold->along(load(&f->x, row * f->length + start, count, buffer), count));
        }
        f->totals[item] = total;
    }
    return true;
}

/* A piece is a block of columns, all of which take their next term from one stretch of memory. */
static bool fold_columns(const void *work, int64_t first, int64_t end) {
    const Folding *f = work;
    real buffer[BLOCK];
    for (int64_t item = first; item < end; item++) {
        int64_t outer = item / f->pieces, column = item % f->pieces * BLOCK, count = least(BLOCK, f->inner - column);
        double *totals = f->totals + outer * f->inner + column;
        for (int64_t i = 0; i < count; i++) totals[i] = f->fold->identity;
        for (int64_t row = outer * f->length; row < (outer + 1) * f->length; row++)
            f->fold->across(load(&f->x, row * f->inner + column, count, buffer), count, totals);
    }
    return true;
}

static void fold_in_chunks(Context *context, Folding *f, int64_t rows) {
    double *totals = f->totals;
    f->pieces = f->length > CHUNK ? pieces(f->length, CHUNK) : 1;
    if (f->pieces > 1) f->totals = (void *)scratch(context, DOUBLE, &(View){.rank = 2, .shape = {rows, f->pieces}}).data;
    parallel_for(context, fold_chunks, f, rows * f->pieces, least(f->length, CHUNK));
    if (f->pieces == 1 || context->out_of_memory) return;
    for (int64_t row = 0; row < rows; row++) {
        totals[row] = f->fold->identity;
        for (int64_t i = 0; i < f->pieces; i++)
            totals[row] = f->fold->combine(totals[row], f->totals[row * f->pieces + i]);
    }
}

/* Returns a row-major tensor of doubles, in which the reduced axes have length 1. */
static View reduce(Context *context, const Fold *fold, const View *x, Axes axes) {
    View shape = with_axes_as_one(x, axes), totals = scratch(context, DOUBLE, &shape);
    int first_inner = x->rank;
    while (first_inner > 0 && !(axes >> (first_inner - 1) & 1)) first_inner--;
    Axes inner_axes = axes_from(first_inner, x->rank);
    if (count_along(x, inner_axes) < LANES) inner_axes = 0;

    Folding folding = {.fold = fold,
                       .x = row_by_row(x, x, axes | inner_axes),
                       .length = count_along(x, axes),
                       .inner = count_along(x, inner_axes),
                       .totals = (void *)totals.data};
    int64_t outer = count_along(x, ~(axes | inner_axes));
    if (inner_axes) {
        folding.pieces = pieces(folding.inner, BLOCK);
        parallel_for(context, fold_columns, &folding, outer * folding.pieces,
                     folding.length * least(folding.inner, BLOCK));
    } else {
        fold_in_chunks(context, &folding, outer);
    }
    return totals;
}

/* The totals as an array, for a last step such as a square root. Returns their number. */
static int64_t totals_of(const Context *context, const View *totals, double **array) {
    *array = (void *)totals->data;
    return context->out_of_memory ? 0 : count_of(totals);
}
