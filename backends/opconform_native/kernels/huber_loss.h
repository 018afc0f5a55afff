#pragma once

#include "gradient.h"

static void huber_loss_kernel(Arrays a) {
    const real *x = a.in[0], *y = a.in[1], delta = (real)a.parameters[0];
    real *loss = a.out[0], *residual = a.out[1];
    for (int64_t i = 0; i < a.count; i++) {
        real r = y[i] - x[i], size = MATH(fabs)(r);
        residual[i] = r;
        loss[i] = size <= delta ? r / 2 * r : delta * (size - delta / 2);
    }
}

static void huber_loss_backward_kernel(Arrays a) {
    const real *x = a.in[0], *y = a.in[1], *g = a.in[2], delta = (real)a.parameters[0];
    real *dx = a.out[0], *dy = a.out[1];
    for (int64_t i = 0; i < a.count; i++) {
        real r = y[i] - x[i];
        real change = g[i] * (MATH(fabs)(r) > delta ? delta * MATH(copysign)(1, r) : r);
        dx[i] = -change;
        dy[i] = change;
    }
}

static OcStatus huber_loss(Context *context, const void *definition) {
    View x = input(context, 0), y = input(context, 1);
    if (!same_shape(&x, &y)) return shapes_clash(context, &x, &y);
    Job job = {.shape = x, .in = {x, y}, .parameters = {oc_float(context->call, "delta", 1)}};
    if (context->gradients) {
        job.kernel = huber_loss_backward_kernel;
        job.in[2] = cotangent(context, 0);
        return run_backward(context, &job);
    }
    job.kernel = huber_loss_kernel;
    job.out[0] = output(context, 0, &x);
    job.out[1] = output(context, 1, &x);
    return run(context, &job);
}

static const Operator huber_loss_operators[] = {
    {"huber_loss", 2, huber_loss, huber_loss, NULL, FLOATS_ONLY},
    {.name = NULL},
};
