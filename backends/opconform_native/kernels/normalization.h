/* norm, and layer and RMS normalisation. The statistics of a row are doubles. */
#pragma once

#include "arithmetic.h"

static void norm_row(Arrays a) {
    const real *x = a.in[0];
    double length = sqrt(SUM_OF_SQUARES.along(x, a.count) + a.parameters[0]);
    real narrow = *a.statistic[0] = (real)length;
    if (isnormal(narrow))
        for (int64_t i = 0; i < a.count; i++) a.out[0][i] = x[i] / narrow;
    else /* the quotients may be ordinary numbers even though the length is beyond the range of `real` */
        for (int64_t i = 0; i < a.count; i++) a.out[0][i] = (real)(x[i] / length);
}

static void norm_backward_row(Arrays a) {
    const real *x = a.in[0], *g = a.in[1];
    double square = SUM_OF_SQUARES.along(x, a.count) + a.parameters[0];
    double along_x = dot(g, x, a.count) / square, inverse = 1 / sqrt(square);
    for (int64_t i = 0; i < a.count; i++) a.out[0][i] = (real)((g[i] - x[i] * along_x) * inverse);
}

/* Along any axis but the last, two passes in memory order beat gathering each row. Returns false, with no output
 * written, if some length needs the care that norm_row takes. */
static bool norm_in_two_passes(Context *context, const Job *job) {
    View lengths = reduce(context, &SUM_OF_SQUARES, &job->in[0], job->row_axes);
    double *length;
    for (int64_t i = 0, count = totals_of(context, &lengths, &length); i < count; i++) {
        length[i] = sqrt(length[i] + job->parameters[0]);
        if (!isnormal((real)length[i])) return false;
    }
    convert(context, &lengths, &job->statistic[0]);
    View narrow = scratch(context, REAL, &lengths);
    convert(context, &lengths, &narrow);
    run(context, &(Job){.kernel = DIV.forward, .shape = job->shape, .in = {job->in[0], narrow}, .out = {job->out[0]}});
    return true;
}

static OcStatus norm(Context *context, const void *definition) {
    View x = input(context, 0);
    int axis = checked_axis(context, oc_int(context->call, "axis", -1), x.rank);
    if (axis < 0) return OC_VALUE_ERROR;
    Job job = {.shape = x, .row_axes = 1u << axis, .in = {x}, .parameters = {oc_float(context->call, "epsilon", 0)}};
    if (context->gradients) {
        job.kernel = norm_backward_row;
        job.in[1] = cotangent(context, 0);
        return run_backward(context, &job);
    }
    View one_for_each_row = with_axes_as_one(&x, job.row_axes);
    job.kernel = norm_row;
    job.out[0] = output(context, 0, &x);
    job.statistic[0] = output(context, 1, &one_for_each_row);
    return axis < x.rank - 1 && norm_in_two_passes(context, &job) ? OC_OK : run(context, &job);
}

/* RMS normalisation is layer normalisation about zero instead of the mean, and with no bias. */
enum { EPSILON, IS_CENTRED };

typedef struct {
    double mean, inverse_std;
} Moments;

/* The variance takes a second pass: E[x^2] - E[x]^2 cancels where the row has a large common offset. */
static Moments moments_of(Arrays a) {
    const real *x = a.in[0];
    double mean = a.parameters[IS_CENTRED] ? SUM.along(x, a.count) / (double)a.count : 0;
    double lanes[LANES] = {0}, squares = 0;
    int64_t i = 0;
    for (; i + LANES <= a.count; i += LANES)
        for (int lane = 0; lane < LANES; lane++) lanes[lane] += (x[i + lane] - mean) * (x[i + lane] - mean);
    for (; i < a.count; i++) squares += (x[i] - mean) * (x[i] - mean);
    for (int lane = 0; lane < LANES; lane++) squares += lanes[lane];
    return (Moments){mean, 1 / sqrt(squares / (double)a.count + a.parameters[EPSILON])};
}

static void standardise_row(Arrays a) {
    const real *x = a.in[0], *scale = a.in[1], *bias = a.in[2];
    Moments m = moments_of(a);
    for (int64_t i = 0; i < a.count; i++) a.out[0][i] = (real)((x[i] - m.mean) * m.inverse_std * scale[i] + bias[i]);
    *a.statistic[0] = (real)m.mean;
    *a.statistic[1] = (real)m.inverse_std;
}

static void standardise_backward_row(Arrays a) {
    if (a.count == 0) return;
    const real *x = a.in[0], *scale = a.in[1], *g = a.in[2], g_mean = a.in[3][0], g_inverse_std = a.in[4][0];
    real *dx = a.out[0], *dscale = a.out[1], *dbias = a.out[2];
    Moments m = moments_of(a);

    /* Until the last loops, dx holds the cotangent of the standardised row, and dscale that row. */
    for (int64_t i = 0; i < a.count; i++) dx[i] = g[i] * scale[i];
    for (int64_t i = 0; i < a.count; i++) dscale[i] = (real)((x[i] - m.mean) * m.inverse_std);
    double count = (double)a.count;
    double common = a.parameters[IS_CENTRED] ? SUM.along(dx, a.count) / count : 0;
    double along_row = (dot(dx, dscale, a.count) + g_inverse_std * m.inverse_std) / count;

    for (int64_t i = 0; i < a.count; i++)
        dx[i] = (real)((dx[i] - common - dscale[i] * along_row) * m.inverse_std + g_mean / count);
    for (int64_t i = 0; i < a.count; i++) dscale[i] *= g[i];
    memcpy(dbias, g, a.count * sizeof(real));
}

static OcStatus standardise(Context *context, const void *is_centred) {
    View x = input(context, 0), scale = input(context, 1), bias = input(context, 2);
    int axis = checked_axis(context, oc_int(context->call, "axis", -1), x.rank);
    if (axis < 0) return OC_VALUE_ERROR;
    if (!broadcasts_to(&scale, &x)) return shapes_clash(context, &x, &scale);
    if (!broadcasts_to(&bias, &x)) return shapes_clash(context, &x, &bias);
    Job job = {.shape = x, .row_axes = axes_from(axis, x.rank), .in = {x, scale, bias}};
    job.parameters[EPSILON] = oc_float(context->call, "epsilon", 0);
    job.parameters[IS_CENTRED] = *(const bool *)is_centred;
    if (context->gradients) {
        job.kernel = standardise_backward_row;
        for (int i = 0; i < 3; i++) job.in[2 + i] = cotangent(context, i);
        return run_backward(context, &job);
    }
    View one_for_each_row = with_axes_as_one(&x, job.row_axes);
    job.kernel = standardise_row;
    job.out[0] = output(context, 0, &x);
    for (int i = 0; i < 2; i++) job.statistic[i] = output(context, 1 + i, &one_for_each_row);
    return run(context, &job);
}

static const bool ABOUT_MEAN = true, ABOUT_ZERO = false;

static const Operator normalization_operators[] = {
    {"norm", 1, norm, norm, NULL, FLOATS_ONLY},
    {"layer_normalization", 2, standardise, standardise, &ABOUT_MEAN, FLOATS_ONLY},
    {"rms_normalization", 2, standardise, standardise, &ABOUT_ZERO, MIXED_FLOATS},
    {.name = NULL},
};
