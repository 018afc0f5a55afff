#pragma once

#include "gradient.h"

typedef struct {
    Kernel *forward, *backward;
} Softmax;

/* Writes e^(x - max), which cannot overflow, and returns the sum of these. */
static double shifted_exponentials(const real *x, int64_t count, real max, real *out) {
    for (int64_t i = 0; i < count; i++) out[i] = exponential(x[i] - max);
    return SUM.along(out, count);
}

static void softmax_row(Arrays a) {
    real *y = a.out[0];
    real sum = (real)shifted_exponentials(a.in[0], a.count, (real)MAXIMUM.along(a.in[0], a.count), y);
    for (int64_t i = 0; i < a.count; i++) y[i] /= sum;
}

static void log_softmax_row(Arrays a) {
    const real *x = a.in[0], max = (real)MAXIMUM.along(x, a.count);
    real log_sum = (real)log(shifted_exponentials(x, a.count, max, a.out[0]));
    /* max + log_sum would round away log_sum where the row has a large common offset. */
    for (int64_t i = 0; i < a.count; i++) a.out[0][i] = (x[i] - max) - log_sum;
}

/* Both backward kernels start with the softmax in place of the gradient. */
static void softmax_backward_row(Arrays a) {
    softmax_row(a);
    const real *g = a.in[1];
    real *y = a.out[0], mean = (real)dot(g, y, a.count);
    for (int64_t i = 0; i < a.count; i++) y[i] *= g[i] - mean;
}

static void log_softmax_backward_row(Arrays a) {
    softmax_row(a);
    const real *g = a.in[1];
    real *y = a.out[0], sum = (real)SUM.along(g, a.count);
    for (int64_t i = 0; i < a.count; i++) y[i] = g[i] - y[i] * sum;
}

static OcStatus softmax(Context *context, const void *definition) {
    const Softmax *kernels = definition;
    View x = input(context, 0);
    int axis = checked_axis(context, oc_int(context->call, "axis", -1), x.rank);
    if (axis < 0) return OC_VALUE_ERROR;
    Job job = {.shape = x, .row_axes = 1u << axis, .in = {x}};
    if (context->gradients) {
        job.kernel = kernels->backward;
        job.in[1] = cotangent(context, 0);
        return run_backward(context, &job);
    }
    job.kernel = kernels->forward;
    job.out[0] = output(context, 0, &x);
    return run(context, &job);
}

static const Softmax SOFTMAX = {softmax_row, softmax_backward_row};
static const Softmax LOG_SOFTMAX = {log_softmax_row, log_softmax_backward_row};

static const Operator softmax_operators[] = {
    {"softmax", 1, softmax, softmax, &SOFTMAX, FLOATS_ONLY},
    {"log_softmax", 1, softmax, softmax, &LOG_SOFTMAX, FLOATS_ONLY},
    {.name = NULL},
};
