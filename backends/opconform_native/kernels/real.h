/* `real` is the type that kernels compute in: float for float16, bfloat16 and float32, and double for float64. */
#pragma once

#include <math.h>

#include "view.h"

#if REAL_BITS == 32
typedef float real;
#define MATH(name) name##f
#else
typedef double real;
#define MATH(name) name
#endif

static const OcDType REAL = {OC_FLOAT, REAL_BITS, 1}, DOUBLE = {OC_FLOAT, 64, 1};

/* One rounding where the hardware has the instruction, and two where fma() would be a slow call. */
static inline real multiply_add(real a, real b, real c) {
#if defined(__FMA__) || defined(__aarch64__)
    return MATH(fma)(a, b, c);
#else
    return a * b + c;
#endif
}

static inline uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#if REAL_BITS == 32
/* expf without a call or a branch, so that loops around it vectorise: e^x = 2^k e^r, where |r| <= ln(2) / 2. */
static inline float exponential(float x) {
    const float rounder = 0x1.8p23f; /* adding it leaves the nearest integer in the low bits */
    const float ln2_high = 0x1.62e4p-1f, ln2_low = 0x1.7f7d1cp-20f; /* k * ln2_high is exact */
    x = x < -105 ? -105 : x;
    x = x > 89 ? 89 : x;
    float shifted = multiply_add(x, (float)M_LOG2E, rounder), k = shifted - rounder;
    float r = multiply_add(k, -ln2_low, multiply_add(k, -ln2_high, x));

    float tail = multiply_add(r, 1.0f / 5040, 1.0f / 720);
    tail = multiply_add(r, tail, 1.0f / 120);
    tail = multiply_add(r, tail, 1.0f / 24);
    tail = multiply_add(r, tail, 1.0f / 6);
    tail = multiply_add(r, tail, 0.5f);
    float series = 1 + multiply_add(r * r, tail, r);

    /* 2^k as two factors, since it is not itself a normal number near overflow and underflow. */
    uint32_t exponents = bits_of(shifted) - bits_of(rounder) + 2 * 127, half = exponents / 2;
    return series * from_bits(half << 23) * from_bits((exponents - half) << 23);
}
#else
static inline double exponential(double x) { return exp(x); }
#endif
