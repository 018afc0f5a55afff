/* Runs a kernel that is written for plain arrays over whole tensors, on as many threads as pays. */
#pragma once

#include <stdlib.h>

#include "context.h"
#include "transfer.h"

enum { MAX_IN = 5, MAX_OUT = 3, MAX_STATISTICS = 2 };

/* What a kernel sees. All outputs may be written, even those that nobody wants. */
typedef struct {
    int64_t count;
    const real *in[MAX_IN];
    real *out[MAX_OUT];
    real *statistic[MAX_STATISTICS];
    const double *parameters;
} Arrays;

typedef void Kernel(Arrays arrays);

typedef struct {
    Kernel *kernel;
    View shape;
    Axes row_axes;   /* if there are any, the kernel gets one whole row at a time; if not, any stretch of elements */
    View in[MAX_IN]; /* broadcast to the shape */
    View out[MAX_OUT];
    View statistic[MAX_STATISTICS]; /* outputs with one element for each row */
    double parameters[4];
} Job;

/* One thread's room for the operands that cannot be used where they lie. */
typedef struct {
    real *in[MAX_IN], *out[MAX_OUT], *statistic[MAX_STATISTICS];
} Buffers;

static bool allocate_buffers(Buffers *buffers, const Job *job, int64_t rows, int64_t length) {
    size_t size = (length ? rows * length : 1) * sizeof(real);
    for (int i = 0; i < MAX_IN; i++)
        if (job->in[i].data && !(buffers->in[i] = malloc(size))) return false;
    for (int i = 0; i < MAX_OUT; i++)
        if (!(buffers->out[i] = malloc(size))) return false;
    for (int i = 0; i < MAX_STATISTICS; i++)
        if (!(buffers->statistic[i] = malloc(rows * sizeof(real)))) return false;
    return true;
}

static void free_buffers(Buffers *buffers) {
    for (int i = 0; i < MAX_IN; i++) free(buffers->in[i]);
    for (int i = 0; i < MAX_OUT; i++) free(buffers->out[i]);
    for (int i = 0; i < MAX_STATISTICS; i++) free(buffers->statistic[i]);
}

static void call_kernel(const Job *job, Arrays arrays, int64_t rows, int64_t length) {
    arrays.count = job->row_axes ? length : rows;
    for (int64_t calls = job->row_axes ? rows : 1; calls > 0; calls--) {
        job->kernel(arrays);
        for (int i = 0; i < MAX_IN && arrays.in[i]; i++) arrays.in[i] += length;
        for (int i = 0; i < MAX_OUT; i++) arrays.out[i] += length;
        for (int i = 0; i < MAX_STATISTICS; i++) arrays.statistic[i] += 1;
    }
}

static void run_batch(const Job *job, const Buffers *buffers, int64_t first_row, int64_t rows, int64_t length) {
    int64_t first = first_row * length, count = rows * length;
    Arrays arrays = {.parameters = job->parameters};
    for (int i = 0; i < MAX_IN && job->in[i].data; i++) arrays.in[i] = load(&job->in[i], first, count, buffers->in[i]);
    for (int i = 0; i < MAX_OUT; i++) arrays.out[i] = place_for(&job->out[i], first, count, buffers->out[i]);
    for (int i = 0; i < MAX_STATISTICS; i++) arrays.statistic[i] = buffers->statistic[i];

    call_kernel(job, arrays, rows, length);

    for (int i = 0; i < MAX_OUT; i++) store(&job->out[i], first, count, arrays.out[i]);
    for (int i = 0; i < MAX_STATISTICS; i++) store(&job->statistic[i], first_row, rows, arrays.statistic[i]);
}

/* With no row axes, each element is a row of length 1. */
static bool run_rows(const void *work, int64_t first, int64_t end) {
    const Job *job = work;
    int64_t length = count_along(&job->shape, job->row_axes), batch = length ? pieces(BLOCK, length) : BLOCK;
    Buffers buffers = {.in = {NULL}};
    bool allocated = allocate_buffers(&buffers, job, batch, length);
    for (; allocated && first < end; first += batch) run_batch(job, &buffers, first, least(batch, end - first), length);
    free_buffers(&buffers);
    return allocated;
}

/* The merged view in which the rows of `shape` follow one another. */
static View row_by_row(const View *view, const View *shape, Axes row_axes) {
    View wide = broadcast_to(view, shape), moved = with_axes_last(&wide, row_axes);
    return merged(&moved);
}

static OcStatus run(Context *context, Job *job) {
    for (int i = 0; i < MAX_IN; i++) job->in[i] = row_by_row(&job->in[i], &job->shape, job->row_axes);
    for (int i = 0; i < MAX_OUT; i++) job->out[i] = row_by_row(&job->out[i], &job->shape, job->row_axes);
    for (int i = 0; i < MAX_STATISTICS; i++) job->statistic[i] = merged(&job->statistic[i]);
    int64_t rows = count_along(&job->shape, ~job->row_axes);
    parallel_for(context, run_rows, job, rows, count_along(&job->shape, job->row_axes));
    return OC_OK;
}

static void copy_kernel(Arrays a) { memcpy(a.out[0], a.in[0], a.count * sizeof(real)); }

static void convert(Context *context, const View *from, const View *to) {
    run(context, &(Job){.kernel = copy_kernel, .shape = *to, .in = {*from}, .out = {*to}});
}
