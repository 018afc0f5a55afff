/* Makes elementwise operators out of formulas. */
#pragma once

#include "gradient.h"

typedef struct {
    Kernel *forward, *backward;
    const char *attributes[2]; /* the names of those that a formula sees as alpha and beta */
} Elementwise;

/* `value` is a formula in x, alpha and beta. */
#define DEFINE_KERNEL(name, value)                                                   \
    static void name(Arrays a) {                                                     \
        const real alpha = (real)a.parameters[0], beta = (real)a.parameters[1];      \
        (void)alpha, (void)beta;                                                     \
        for (int64_t i = 0; i < a.count; i++) {                                      \
            const real x = a.in[0][i];                                               \
            a.out[0][i] = (value);                                                   \
        }                                                                            \
    }

/* `slope` is the derivative of `value`. The names of the attributes follow, or NULL. */
#define DEFINE_UNARY(name, value, slope, ...)                        \
    DEFINE_KERNEL(name##_forward, value)                             \
    DEFINE_KERNEL(name##_backward, ((void)x, a.in[1][i] * (slope)))  \
    static const Elementwise name = {name##_forward, name##_backward, {__VA_ARGS__}}

/* `value` is a formula in x and y. Their gradients, `dx` and `dy`, may use the cotangent g too. */
#define DEFINE_BINARY(name, value, dx, dy)                               \
    static void name##_forward(Arrays a) {                               \
        for (int64_t i = 0; i < a.count; i++) {                          \
            const real x = a.in[0][i], y = a.in[1][i];                   \
            a.out[0][i] = (value);                                       \
        }                                                                \
    }                                                                    \
    static void name##_backward(Arrays a) {                              \
        for (int64_t i = 0; i < a.count; i++) {                          \
            const real x = a.in[0][i], y = a.in[1][i], g = a.in[2][i];   \
            (void)x, (void)y;                                            \
            a.out[0][i] = (dx);                                          \
            a.out[1][i] = (dy);                                          \
        }                                                                \
    }                                                                    \
    static const Elementwise name = {name##_forward, name##_backward, {NULL}}

static OcStatus elementwise(Context *context, const void *definition) {
    const Elementwise *op = definition;
    int inputs = (int)least(context->call->input_count, 2);
    Job job = {.kernel = context->gradients ? op->backward : op->forward};
    for (int i = 0; i < inputs; i++) {
        job.in[i] = input(context, i);
        if (!broadcast_with(&job.shape, &job.in[i])) return shapes_clash(context, &job.in[0], &job.in[i]);
    }
    for (int i = 0; i < 2 && op->attributes[i]; i++) job.parameters[i] = oc_float(context->call, op->attributes[i], 0);
    if (context->gradients) {
        job.in[inputs] = cotangent(context, 0);
        return run_backward(context, &job);
    }
    job.out[0] = output(context, 0, &job.shape);
    return run(context, &job);
}
