/* The gradient of an input that was broadcast is the sum of the gradients of its copies. */
#pragma once

#include "reduce.h"

/* Where to put a gradient that has the broadcast shape: in `wanted` itself, unless there will be copies to sum. */
static View open_gradient(Context *context, const View *wanted, const View *shape) {
    if (!wanted->data || count_of(wanted) == count_of(shape)) return row_major(wanted->data, wanted->dtype, shape);
    return scratch(context, REAL, shape);
}

static void close_gradient(Context *context, const View *wanted, const View *full) {
    if (full->data == wanted->data) return;
    Axes copied = 0;
    for (int axis = 0, own = wanted->rank - full->rank; axis < full->rank; axis++, own++)
        if (own < 0 || wanted->shape[own] == 1) copied |= 1u << axis;
    View totals = reduce(context, &SUM, full, copied);
    totals = row_major(totals.data, DOUBLE, wanted);
    convert(context, &totals, wanted);
}

/* Runs a job whose kernel writes the gradient of input n to out[n]. */
static OcStatus run_backward(Context *context, Job *job) {
    View wanted[MAX_OUT], full[MAX_OUT];
    for (int i = 0; i < MAX_OUT; i++) {
        wanted[i] = gradient(context, i);
        job->out[i] = full[i] = open_gradient(context, &wanted[i], &job->shape);
    }
    run(context, job);
    for (int i = 0; i < MAX_OUT; i++) close_gradient(context, &wanted[i], &full[i]);
    return OC_OK;
}
