/* truncated_gaussian_random, by rejection: exact however narrow the range is, or however far out in a tail. */
#pragma once

#include <time.h>
#include <unistd.h>

#include "job.h"

/* SplitMix64. Each element has a stream of its own, so that the draws do not depend on the number of threads. */
static uint64_t next_bits(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static uint64_t scrambled(uint64_t value) { return next_bits(&value); }

/* In (0, 1), so that its logarithm is finite. */
static double uniform(uint64_t *state) { return ((double)(next_bits(state) >> 12) + 0.5) * 0x1p-52; }

static bool accept(uint64_t *state, double log_chance) { return uniform(state) <= exp(log_chance); }

/* A standard normal within [low, high], which holds 0. */
static double draw_around_mean(uint64_t *state, double low, double high) {
    for (;;) {
        if (high - low < 2.5) {
            double z = low + (high - low) * uniform(state);
            if (accept(state, -z * z / 2)) return z;
        } else {
            double radius = sqrt(-2 * log(uniform(state))), z = radius * cos(2 * M_PI * uniform(state));
            if (z >= low && z <= high) return z;
        }
    }
}

/* How far a standard normal within [near, near + width] lies beyond `near`, which is positive. The proposal is an
 * exponential cut to the width. Its rate, near + peak, is the one that wastes fewest draws. */
static double draw_beyond(uint64_t *state, double near, double width) {
    double peak = 2 / (near + hypot(near, 2)), rate = near + peak, mass = expm1(-rate * width);
    for (;;) {
        double excess = -log1p(mass * uniform(state)) / rate;
        if (accept(state, -(excess - peak) * (excess - peak) / 2)) return excess;
    }
}

typedef struct {
    double mean, std, a, b;
    uint64_t key;
    View out;
} Sampling;

static double draw(const Sampling *s, uint64_t state) {
    double low = (s->a - s->mean) / s->std, high = (s->b - s->mean) / s->std, width = (s->b - s->a) / s->std;
    double value = low > 0    ? s->a + s->std * draw_beyond(&state, low, width)
                   : high < 0 ? s->b - s->std * draw_beyond(&state, -high, width)
                              : s->mean + s->std * draw_around_mean(&state, low, high);
    return fmin(fmax(value, s->a), s->b);
}

static bool draw_range(const void *work, int64_t first, int64_t end) {
    const Sampling *sampling = work;
    real values[BLOCK];
    for (; first < end; first += BLOCK) {
        int64_t count = least(BLOCK, end - first);
        for (int64_t i = 0; i < count; i++)
            values[i] = (real)draw(sampling, scrambled(sampling->key + (uint64_t)(first + i)));
        store(&sampling->out, first, count, values);
    }
    return true;
}

static uint64_t fresh_seed(void) {
    static _Atomic uint64_t calls;
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return scrambled(scrambled((uint64_t)now.tv_sec << 30 | (uint64_t)now.tv_nsec) + (uint64_t)getpid()) + calls++;
}

static OcStatus truncated_gaussian_random(Context *context, const void *definition) {
    OcCall *call = context->call;
    double mean = oc_float(call, "mean", 0), std = oc_float(call, "std", 1);
    double a = oc_float(call, "a", -2), b = oc_float(call, "b", 2);
    if (!(std > 0)) return oc_report(call, OC_VALUE_ERROR, "std must be positive, not %g", std);
    if (!(a < b)) return oc_report(call, OC_VALUE_ERROR, "a must be less than b, not %g and %g", a, b);
    if (!isfinite(mean) || !isfinite(std)) return oc_report(call, OC_VALUE_ERROR, "mean and std must be finite");

    const OcAttr *lengths = oc_attr(call, "shape");
    if (!lengths || !lengths->ints) return oc_report(call, OC_VALUE_ERROR, "shape must be a list of integers");
    if (lengths->count > MAX_RANK) return oc_report(call, OC_UNSUPPORTED, "shape has more than %d axes", MAX_RANK);
    View shape = {.rank = (int)lengths->count};
    for (int axis = 0; axis < shape.rank; axis++) {
        shape.shape[axis] = lengths->ints[axis];
        if (shape.shape[axis] < 0) return oc_report(call, OC_VALUE_ERROR, "axis %d has a negative length", axis);
    }

    uint64_t seed = (uint64_t)oc_int(call, "seed", 0);
    View out = output(context, 0, &shape);
    Sampling sampling = {mean, std, a, b, scrambled(seed ? seed : fresh_seed()), merged(&out)};
    parallel_for(context, draw_range, &sampling, count_of(&out), 32);
    return OC_OK;
}

static const Operator random_operators[] = {
    {"truncated_gaussian_random", 0, truncated_gaussian_random, NULL, NULL, FLOATS_ONLY},
    {.name = NULL},
};
