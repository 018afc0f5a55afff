/* The reduce_* operators. */
#pragma once

#include "gradient.h"

typedef struct {
    const Fold *fold;
    double (*last_step)(double total, int64_t count);
    Kernel *backward; /* of one row, which is in[0]; every element of in[1] is its cotangent */
} Reduction;

DEFINE_FOLD(SUM_OF_SIZES, 0, plus, fabs(x));
DEFINE_FOLD(MINIMUM, INFINITY, smaller, x);

static double divide_by_count(double total, int64_t count) { return total / (double)count; }
static double take_root(double total, int64_t count) { return sqrt(total); }

static void sum_backward(Arrays a) { memcpy(a.out[0], a.in[1], a.count * sizeof(real)); }

static void mean_backward(Arrays a) {
    for (int64_t i = 0; i < a.count; i++) a.out[0][i] = a.in[1][i] / (real)a.count;
}

static void sum_square_backward(Arrays a) {
    for (int64_t i = 0; i < a.count; i++) a.out[0][i] = 2 * a.in[0][i] * a.in[1][i];
}

static void l1_backward(Arrays a) {
    for (int64_t i = 0; i < a.count; i++) a.out[0][i] = a.in[0][i] > 0 ? a.in[1][i] : a.in[0][i] < 0 ? -a.in[1][i] : 0;
}

static void l2_backward(Arrays a) {
    double length = sqrt(SUM_OF_SQUARES.along(a.in[0], a.count));
    for (int64_t i = 0; i < a.count; i++) a.out[0][i] = length == 0 ? 0 : (real)(a.in[0][i] / length * a.in[1][i]);
}

/* Elements that tie share the cotangent equally. */
static void share_among(Arrays a, real extreme) {
    int64_t ties = 0;
    for (int64_t i = 0; i < a.count; i++) ties += a.in[0][i] == extreme;
    for (int64_t i = 0; i < a.count; i++) a.out[0][i] = a.in[0][i] == extreme ? a.in[1][i] / (real)ties : 0;
}

static void max_backward(Arrays a) { share_among(a, (real)MAXIMUM.along(a.in[0], a.count)); }
static void min_backward(Arrays a) { share_among(a, (real)MINIMUM.along(a.in[0], a.count)); }

static OcStatus reduced_axes(Context *context, int rank, Axes *axes) {
    const OcAttr *listed = oc_attr(context->call, "axes");
    int64_t count = listed && listed->ints ? listed->count : 0;
    *axes = count == 0 && !oc_int(context->call, "noop_with_empty_axes", 0) ? axes_from(0, rank) : 0;
    for (int64_t i = 0; i < count; i++) {
        int axis = checked_axis(context, listed->ints[i], rank);
        if (axis < 0) return OC_VALUE_ERROR;
        *axes |= 1u << axis;
    }
    return OC_OK;
}

static OcStatus reduction_forward(Context *context, const void *definition) {
    const Reduction *reduction = definition;
    View x = input(context, 0);
    Axes axes;
    if (reduced_axes(context, x.rank, &axes) != OC_OK) return OC_VALUE_ERROR;

    View totals = reduce(context, reduction->fold, &x, axes);
    double *total;
    int64_t count = totals_of(context, &totals, &total), length = count_along(&x, axes);
    for (int64_t i = 0; reduction->last_step && i < count; i++) total[i] = reduction->last_step(total[i], length);

    if (!oc_int(context->call, "keepdims", 1)) totals = without_axes(&totals, axes);
    View out = output(context, 0, &totals);
    convert(context, &totals, &out);
    return OC_OK;
}

static OcStatus reduction_backward(Context *context, const void *definition) {
    const Reduction *reduction = definition;
    View x = input(context, 0), g = cotangent(context, 0), dx = gradient(context, 0);
    Axes axes;
    if (reduced_axes(context, x.rank, &axes) != OC_OK) return OC_VALUE_ERROR;
    for (int axis = 0; axis < x.rank && g.rank < x.rank; axis++)
        if (axes >> axis & 1) g = with_new_axis(&g, axis);
    Job job = {.kernel = reduction->backward, .shape = x, .row_axes = axes | UNIT_AXIS, .in = {x, g}, .out = {dx}};
    return run(context, &job);
}

static const Reduction REDUCE_SUM = {&SUM, NULL, sum_backward}, REDUCE_MEAN = {&SUM, divide_by_count, mean_backward},
                       REDUCE_SUM_SQUARE = {&SUM_OF_SQUARES, NULL, sum_square_backward},
                       REDUCE_L1 = {&SUM_OF_SIZES, NULL, l1_backward},
                       REDUCE_L2 = {&SUM_OF_SQUARES, take_root, l2_backward},
                       REDUCE_MAX = {&MAXIMUM, NULL, max_backward}, REDUCE_MIN = {&MINIMUM, NULL, min_backward};

static const Operator reduction_operators[] = {
    {"reduce_sum", 1, reduction_forward, reduction_backward, &REDUCE_SUM, INTEGERS_UNSUPPORTED},
    {"reduce_mean", 1, reduction_forward, reduction_backward, &REDUCE_MEAN, INTEGERS_UNSUPPORTED},
    {"reduce_sum_square", 1, reduction_forward, reduction_backward, &REDUCE_SUM_SQUARE, INTEGERS_UNSUPPORTED},
    {"reduce_l1", 1, reduction_forward, reduction_backward, &REDUCE_L1, INTEGERS_UNSUPPORTED},
    {"reduce_l2", 1, reduction_forward, reduction_backward, &REDUCE_L2, INTEGERS_UNSUPPORTED},
    {"reduce_max", 1, reduction_forward, reduction_backward, &REDUCE_MAX, INTEGERS_UNSUPPORTED},
    {"reduce_min", 1, reduction_forward, reduction_backward, &REDUCE_MIN, INTEGERS_UNSUPPORTED},
    {.name = NULL},
};
