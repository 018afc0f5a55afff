/* Tests for NaN and the infinities, of each element and of a whole tensor. */
#pragma once

#include "elementwise.h"

static inline bool is_nan(real x) { return x != x; }
static inline bool is_infinite(real x) { return MATH(fabs)(x) == (real)INFINITY; }
static inline bool is_not_finite(real x) { return !(MATH(fabs)(x) < (real)INFINITY); }

DEFINE_KERNEL(isnan_kernel, is_nan(x) ? 1 : 0)
DEFINE_KERNEL(isfinite_kernel, is_not_finite(x) ? 0 : 1)
DEFINE_KERNEL(isinf_kernel, is_infinite(x) ? (x < 0 ? alpha : beta) : 0)

static const Elementwise ISNAN = {.forward = isnan_kernel}, ISFINITE = {.forward = isfinite_kernel};
static const Elementwise ISINF = {.forward = isinf_kernel, .attributes = {"detect_negative", "detect_positive"}};

/* A search waits on memory alone, and a core fetches several distant streams faster than one. */
enum { STREAMS = 4 };
typedef const real *Streams[STREAMS];

typedef struct {
    bool (*occurs)(Streams x, int64_t count);
    bool answer_if_found;
} Quantifier;

/* No early exit within a block: that would stop the loop from vectorising. */
__attribute__((always_inline)) static inline bool any(Streams x, int64_t count, bool test(real)) {
    int found = 0;
    for (int64_t i = 0; i < count; i++)
        for (int stream = 0; stream < STREAMS; stream++) found |= -(int)test(x[stream][i]);
    return found;
}

static bool any_nan(Streams x, int64_t count) { return any(x, count, is_nan); }
static bool any_infinite(Streams x, int64_t count) { return any(x, count, is_infinite); }
static bool any_not_finite(Streams x, int64_t count) { return any(x, count, is_not_finite); }

static const Quantifier HAS_NAN = {any_nan, true}, HAS_INF = {any_infinite, true}, ALL_FINITE = {any_not_finite, false};

typedef struct {
    const Quantifier *quantifier;
    View x;
    atomic_bool *found;
} Search;

static bool search_range(const void *work, int64_t first, int64_t end) {
    const Search *search = work;
    real buffers[STREAMS][BLOCK];
    int64_t length = pieces(end - first, STREAMS); /* the last streams overlap if they must, which does no harm */
    for (int64_t done = 0; done < length && !*search->found; done += BLOCK) {
        int64_t count = least(BLOCK, length - done);
        Streams x;
        for (int i = 0; i < STREAMS; i++)
            x[i] = load(&search->x, least(first + i * length, end - length) + done, count, buffers[i]);
        if (search->quantifier->occurs(x, count)) *search->found = true;
    }
    return true;
}

static OcStatus quantify(Context *context, const void *definition) {
    View x = input(context, 0), out = output(context, 0, &(View){.rank = 0});
    atomic_bool found = false;
    Search search = {definition, merged(&x), &found};
    parallel_for(context, search_range, &search, count_of(&x), 1);
    if (out.data) *out.data = found == search.quantifier->answer_if_found;
    return OC_OK;
}

static const Operator predicate_operators[] = {
    {"isnan", 1, elementwise, NULL, &ISNAN, FLOATS_ONLY},
    {"isinf", 1, elementwise, NULL, &ISINF, FLOATS_ONLY},
    {"isfinite", 1, elementwise, NULL, &ISFINITE, FLOATS_ONLY},
    {"has_nan", 1, quantify, NULL, &HAS_NAN, FLOATS_ONLY},
    {"has_inf", 1, quantify, NULL, &HAS_INF, FLOATS_ONLY},
    {"all_finite", 1, quantify, NULL, &ALL_FINITE, FLOATS_ONLY},
    {.name = NULL},
};
