/* Activations: the value, then the derivative. Comparisons are written so that a NaN takes the branch that keeps it. */
#pragma once

#include "elementwise.h"

/* These three take only e^-|x|, which cannot overflow. */
static inline real sigmoid(real x) {
    real small = exponential(-MATH(fabs)(x));
    return (x < 0 ? small : 1) / (1 + small);
}

static inline real sigmoid_slope(real x) {
    real small = exponential(-MATH(fabs)(x));
    return small / ((1 + small) * (1 + small));
}

static inline real softplus(real x) { return (x > 0 ? x : 0) + MATH(log1p)(exponential(-MATH(fabs)(x))); }

static inline real clamp_to_unit(real x) { return x < 0 ? 0 : x > 1 ? 1 : x; }
static inline real inside_unit(real x) { return x > 0 && x < 1 ? 1 : 0; }

/* erfc keeps the left tail, where 1 + erf cancels. */
static inline real normal_cdf(real x) { return MATH(erfc)(-x * (real)M_SQRT1_2) / 2; }
static inline real normal_density(real x) { return (real)(M_2_SQRTPI * M_SQRT1_2 / 2) * exponential(-x * x / 2); }

/* The tanh form of gelu is x sigmoid(u) for this u, since (1 + tanh(u / 2)) / 2 = sigmoid(u). */
static const real GELU_SCALE = (real)(M_2_SQRTPI * M_SQRT2), GELU_CUBIC = (real)0.044715;
static inline real gelu_argument(real x) { return GELU_SCALE * x * (1 + GELU_CUBIC * x * x); }

static inline real gelu_tanh_slope(real x) {
    real u = gelu_argument(x), bump = sigmoid_slope(u);
    return sigmoid(u) + (bump == 0 ? 0 : x * bump * GELU_SCALE * (1 + 3 * GELU_CUBIC * x * x));
}

DEFINE_UNARY(RELU, x < 0 ? 0 : x, x > 0 ? 1 : 0, NULL);
DEFINE_UNARY(LEAKY_RELU, x < 0 ? alpha * x : x, x < 0 ? alpha : 1, "alpha");
DEFINE_UNARY(ELU, x < 0 ? alpha * MATH(expm1)(x) : x, x < 0 ? alpha * exponential(x) : 1, "alpha");
DEFINE_UNARY(SIGMOID, sigmoid(x), sigmoid_slope(x), NULL);
DEFINE_UNARY(HARD_SIGMOID, clamp_to_unit(alpha * x + beta), alpha * inside_unit(alpha * x + beta), "alpha", "beta");
DEFINE_UNARY(LOG_SIGMOID, -softplus(-x), sigmoid(-x), NULL);
DEFINE_UNARY(TANH, MATH(tanh)(x), 4 * sigmoid_slope(2 * x), NULL);
DEFINE_UNARY(SOFTPLUS, softplus(x), sigmoid(x), NULL);
DEFINE_UNARY(SWISH, x * sigmoid(alpha * x), sigmoid(alpha * x) + alpha * x * sigmoid_slope(alpha * x), "alpha");
DEFINE_UNARY(GELU, x * normal_cdf(x), normal_cdf(x) + x * normal_density(x), NULL);
DEFINE_UNARY(GELU_TANH, x * sigmoid(gelu_argument(x)), gelu_tanh_slope(x), NULL);

static OcStatus gelu(Context *context, const void *definition) {
    bool approximate = strcmp(oc_string(context->call, "approximate", "none"), "tanh") == 0;
    return elementwise(context, approximate ? &GELU_TANH : &GELU);
}

static const Operator activation_operators[] = {
    {"relu", 1, elementwise, elementwise, &RELU, INTEGERS_UNSUPPORTED},
    {"leaky_relu", 1, elementwise, elementwise, &LEAKY_RELU, FLOATS_ONLY},
    {"elu", 1, elementwise, elementwise, &ELU, FLOATS_ONLY},
    {"sigmoid", 1, elementwise, elementwise, &SIGMOID, FLOATS_ONLY},
    {"hard_sigmoid", 1, elementwise, elementwise, &HARD_SIGMOID, FLOATS_ONLY},
    {"log_sigmoid", 1, elementwise, elementwise, &LOG_SIGMOID, FLOATS_ONLY},
    {"tanh", 1, elementwise, elementwise, &TANH, FLOATS_ONLY},
    {"softplus", 1, elementwise, elementwise, &SOFTPLUS, FLOATS_ONLY},
    {"swish", 1, elementwise, elementwise, &SWISH, FLOATS_ONLY},
    {"gelu", 1, gelu, gelu, NULL, FLOATS_ONLY},
    {.name = NULL},
};
