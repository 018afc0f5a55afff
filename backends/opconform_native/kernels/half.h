/* The 16-bit floats. Narrowing rounds to nearest even, and keeps subnormals, infinities and NaN. */
#pragma once

#include "real.h"

#ifdef __F16C__
#include <immintrin.h>
#endif

static inline float from_bfloat16(uint16_t half) { return from_bits((uint32_t)half << 16); }

static inline uint16_t to_bfloat16(float value) {
    uint32_t bits = bits_of(value);
    return (uint16_t)((value != value ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

static inline float from_float16(uint16_t half) {
    uint32_t sign = (uint32_t)(half & 0x8000) << 16, magnitude = half & 0x7fff;
    uint32_t subnormal = bits_of((float)(int32_t)magnitude * 0x1p-24f);
    uint32_t normal = (magnitude << 13) + ((magnitude >= 0x7c00 ? 255u - 31 : 127u - 15) << 23);
    return from_bits(sign | (magnitude < 0x400 ? subnormal : normal));
}

static inline uint16_t to_float16(float value) {
    uint32_t sign = bits_of(value) >> 16 & 0x8000, bits = bits_of(value) & 0x7fffffff;
    float magnitude = from_bits(bits);
    /* Floats next to 0.5 are 2^-24 apart, as float16's subnormals are, so the addition does the rounding. */
    uint32_t subnormal = bits_of(magnitude + 0.5f) - bits_of(0.5f);
    uint32_t normal = (bits - ((127u - 15) << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
    uint32_t finite = magnitude < 0x1p-14f ? subnormal : normal;
    return (uint16_t)(sign | (value != value ? 0x7e00 : magnitude >= 65520 ? 0x7c00 : finite));
}

/* Steps are in elements. */
static inline void widen_float16(const uint16_t *from, int64_t step, int64_t count, real *to) {
    int64_t i = 0;
#if defined(__F16C__) && REAL_BITS == 32
    for (; step == 1 && i + 8 <= count; i += 8)
        _mm256_storeu_ps(to + i, _mm256_cvtph_ps(_mm_loadu_si128((const void *)(from + i))));
#endif
    for (; i < count; i++) to[i] = from_float16(from[i * step]);
}

static inline void narrow_float16(const real *from, int64_t count, uint16_t *to, int64_t step) {
    int64_t i = 0;
#if defined(__F16C__) && REAL_BITS == 32
    for (; step == 1 && i + 8 <= count; i += 8)
        _mm_storeu_si128((void *)(to + i), _mm256_cvtps_ph(_mm256_loadu_ps(from + i), _MM_FROUND_TO_NEAREST_INT));
#endif
    for (; i < count; i++) to[i * step] = to_float16((float)from[i]);
}
