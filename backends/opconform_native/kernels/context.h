/* What an operator is, and what it has to hand during one call: its tensors, scratch memory and threads. */
#pragma once

#include <stdatomic.h>

#include "view.h"

enum { MAX_SCRATCH = 16 };

typedef struct {
    OcCall *call;
    const OcTensor *const *cotangents; /* these two in a backward call only */
    OcTensor *const *gradients;
    int threads;
    int scratch_count;
    void *scratch[MAX_SCRATCH];
    atomic_bool out_of_memory; /* once set, no more work starts, and the call fails on return */
} Context;

typedef struct {
    const char *name;
    int required_inputs;
    OcStatus (*forward)(Context *context, const void *definition);
    OcStatus (*backward)(Context *context, const void *definition);
    const void *definition; /* what tells the operator from others with the same `forward` */
    enum {
        FLOATS_ONLY,          /* all inputs have one floating-point dtype */
        MIXED_FLOATS,         /* each may have its own */
        INTEGERS_UNSUPPORTED, /* as FLOATS_ONLY, but other dtypes are valid, and merely have no kernel */
        ANY_DTYPE,
    } dtypes;
} Operator;

/* An absent input or cotangent reads as a 0-d zero. An output or a gradient that is not wanted has no data. */
View input(const Context *context, int index);
View cotangent(const Context *context, int index);
View output(Context *context, int index, const View *shape);
View gradient(const Context *context, int index);

/* A row-major tensor that lasts until `finish`. */
View scratch(Context *context, OcDType dtype, const View *shape);
OcStatus finish(Context *context, OcStatus status);

/* Counts a negative axis from the end. If it is out of range, words the refusal and returns -1. */
int checked_axis(Context *context, int64_t axis, int rank);
OcStatus shapes_clash(Context *context, const View *a, const View *b);

/* Covers [0, count) with calls of `task`, on several threads if that pays. `cost` is an item's size in elements.
 * A task returns false if it runs out of memory. */
typedef bool Task(const void *work, int64_t first, int64_t end);
void parallel_for(Context *context, Task *task, const void *work, int64_t count, int64_t cost);
