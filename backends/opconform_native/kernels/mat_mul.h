/* mat_mul, by NumPy's rules: batch axes broadcast, and a vector is a row on the left or a column on the right. */
#pragma once

#include "gradient.h"

/* A tile of the result stays in registers: eight 256-bit ones. A band of tiles shares one packed panel of b. */
enum { TILE_ROWS = 4, TILE_COLUMNS = 64 / sizeof(real), BAND_ROWS = 64 * TILE_ROWS };

typedef struct {
    View a, b, out; /* merged; [batch, rows, depth] times [batch, depth, columns] */
    int64_t rows, depth, columns;
} Product;

static void multiply_tile(const real *const a[TILE_ROWS], const real *panel, int64_t depth,
                          real tile[TILE_ROWS][TILE_COLUMNS]) {
    real sums[TILE_ROWS][TILE_COLUMNS] = {{0}};
    for (int64_t k = 0; k < depth; k++, panel += TILE_COLUMNS)
        for (int row = 0; row < TILE_ROWS; row++)
#pragma GCC unroll 4
            for (int column = 0; column < TILE_COLUMNS; column++)
                sums[row][column] = multiply_add(a[row][k], panel[column], sums[row][column]);
    memcpy(tile, sums, sizeof sums);
}

/* An item is one band of one panel of one matrix. */
static bool multiply_bands(const void *work, int64_t first, int64_t end) {
    const Product *p = work;
    int64_t panels = pieces(p->columns, TILE_COLUMNS), bands = pieces(p->rows, BAND_ROWS);
    real *panel = calloc((TILE_COLUMNS + TILE_ROWS) * p->depth + 1, sizeof(real));
    if (!panel) return false;
    real *row_buffers = panel + TILE_COLUMNS * p->depth, tile[TILE_ROWS][TILE_COLUMNS];

    for (int64_t item = first; item < end; item++) {
        int64_t matrix = item / panels / bands, band = item / panels % bands, column = item % panels * TILE_COLUMNS;
        int64_t width = least(TILE_COLUMNS, p->columns - column);
        for (int64_t k = 0; k < p->depth; k++) {
            const real *values = load(&p->b, (matrix * p->depth + k) * p->columns + column, width, tile[0]);
            memcpy(panel + k * TILE_COLUMNS, values, width * sizeof(real));
        }
        int64_t stop = matrix * p->rows + least((band + 1) * BAND_ROWS, p->rows);
        for (int64_t row = matrix * p->rows + band * BAND_ROWS; row < stop; row += TILE_ROWS) {
            /* At the edges the tile is computed whole, from repeated rows and stale columns, and stored in part. */
            const real *a[TILE_ROWS];
            for (int i = 0; i < TILE_ROWS; i++)
                a[i] = load(&p->a, least(row + i, stop - 1) * p->depth, p->depth, row_buffers + i * p->depth);
            multiply_tile(a, panel, p->depth, tile);
            for (int i = 0; i < TILE_ROWS && row + i < stop; i++)
                store(&p->out, (row + i) * p->columns + column, width, tile[i]);
        }
    }
    free(panel);
    return true;
}

static Axes matrix_axes(const View *view) { return axes_from(view->rank - 2, view->rank); }
static View transposed(const View *view) { return with_axes_last(view, 1u << (view->rank - 2)); }

/* The shape of matrices like those of `view`, one for each that `batch` has. */
static View batched_like(const View *view, const View *batch) {
    View shape = *batch;
    memcpy(&shape.shape[shape.rank - 2], &view->shape[view->rank - 2], 2 * sizeof(int64_t));
    return shape;
}

static void multiply(Context *context, View a, View b, const View *out) {
    /* Each row of a is read once for every panel, so it pays to convert it first. */
    View flat = merged(&a);
    if (place_for(&flat, 0, count_of(&a), NULL) == NULL) {
        View plain = scratch(context, REAL, &a);
        convert(context, &a, &plain);
        a = plain;
    }
    View a_shape = batched_like(&a, out), b_shape = batched_like(&b, out);
    Product p = {row_by_row(&a, &a_shape, 0), row_by_row(&b, &b_shape, 0), merged(out),
                 a.shape[a.rank - 2],         a.shape[a.rank - 1],         b.shape[b.rank - 1]};
    int64_t items = count_along(out, ~matrix_axes(out)) * pieces(p.rows, BAND_ROWS) * pieces(p.columns, TILE_COLUMNS);
    parallel_for(context, multiply_bands, &p, items, least(p.rows, BAND_ROWS) * p.depth);
}

/* Input `index`, as a batch of matrices, has the gradient left * right. */
static void multiply_into_gradient(Context *context, int index, const View *matrices, const View *batch, View left,
                                   View right) {
    View wanted = gradient(context, index), shape = batched_like(matrices, batch);
    if (!wanted.data) return;
    wanted = row_major(wanted.data, wanted.dtype, matrices);
    View full = open_gradient(context, &wanted, &shape);
    multiply(context, left, right, &full);
    close_gradient(context, &wanted, &full);
}

static OcStatus mat_mul(Context *context, const void *definition) {
    const View left = input(context, 0), right = input(context, 1);
    if (left.rank == 0 || right.rank == 0) return oc_report(context->call, OC_VALUE_ERROR, "an input is 0-d");
    View a = left.rank == 1 ? with_new_axis(&left, 0) : left, b = right.rank == 1 ? with_new_axis(&right, 1) : right;

    View shape = with_axes_as_one(&a, 1u << (a.rank - 1)), columns = with_axes_as_one(&b, 1u << (b.rank - 2));
    if (a.shape[a.rank - 1] != b.shape[b.rank - 2] || !broadcast_with(&shape, &columns))
        return shapes_clash(context, &left, &right);
    Axes added = (left.rank == 1 ? 1u << (shape.rank - 2) : 0) | (right.rank == 1 ? 1u << (shape.rank - 1) : 0);

    if (context->gradients) {
        View g = cotangent(context, 0);
        for (int axis = 0; axis < shape.rank; axis++)
            if (added >> axis & 1) g = with_new_axis(&g, axis);
        g = broadcast_to(&g, &shape);
        multiply_into_gradient(context, 0, &a, &shape, g, transposed(&b));
        multiply_into_gradient(context, 1, &b, &shape, transposed(&a), g);
    } else {
        View result = without_axes(&shape, added), out = output(context, 0, &result);
        out = row_major(out.data, out.dtype, &shape);
        multiply(context, a, b, &out);
    }
    return OC_OK;
}

static const Operator mat_mul_operators[] = {
    {"mat_mul", 2, mat_mul, mat_mul, NULL, INTEGERS_UNSUPPORTED},
    {.name = NULL},
};
