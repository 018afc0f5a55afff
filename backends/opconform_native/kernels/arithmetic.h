/* Arithmetic and elementary functions: the value, then the derivative. */
#pragma once

#include "elementwise.h"

DEFINE_BINARY(ADD, x + y, g, g);
DEFINE_BINARY(SUB, x - y, g, -g);
DEFINE_BINARY(MUL, (x * y), (g * y), (g * x));
DEFINE_BINARY(DIV, x / y, g / y, -(g / y) * (x / y));

DEFINE_UNARY(NEG, -x, -1, NULL);
DEFINE_UNARY(ABS, MATH(fabs)(x), x > 0 ? 1 : x < 0 ? -1 : x, NULL);
DEFINE_UNARY(RECIPROCAL, 1 / x, -(1 / x) * (1 / x), NULL);
DEFINE_UNARY(SQRT, MATH(sqrt)(x), 1 / (2 * MATH(sqrt)(x)), NULL);
DEFINE_UNARY(RSQRT, 1 / MATH(sqrt)(x), -1 / (2 * x * MATH(sqrt)(x)), NULL);
DEFINE_UNARY(EXP, exponential(x), exponential(x), NULL);
DEFINE_UNARY(LOG, MATH(log)(x), 1 / x, NULL);
DEFINE_UNARY(SIN, MATH(sin)(x), MATH(cos)(x), NULL);
DEFINE_UNARY(COS, MATH(cos)(x), -MATH(sin)(x), NULL);
DEFINE_UNARY(ERF, MATH(erf)(x), (real)M_2_SQRTPI * exponential(-x * x), NULL);

static const Operator arithmetic_operators[] = {
    {"add", 2, elementwise, elementwise, &ADD, INTEGERS_UNSUPPORTED},
    {"sub", 2, elementwise, elementwise, &SUB, INTEGERS_UNSUPPORTED},
    {"mul", 2, elementwise, elementwise, &MUL, INTEGERS_UNSUPPORTED},
    {"div", 2, elementwise, elementwise, &DIV, INTEGERS_UNSUPPORTED},
    {"neg", 1, elementwise, elementwise, &NEG, INTEGERS_UNSUPPORTED},
    {"abs", 1, elementwise, elementwise, &ABS, INTEGERS_UNSUPPORTED},
    {"reciprocal", 1, elementwise, elementwise, &RECIPROCAL, FLOATS_ONLY},
    {"sqrt", 1, elementwise, elementwise, &SQRT, FLOATS_ONLY},
    {"rsqrt", 1, elementwise, elementwise, &RSQRT, FLOATS_ONLY},
    {"exp", 1, elementwise, elementwise, &EXP, FLOATS_ONLY},
    {"log", 1, elementwise, elementwise, &LOG, FLOATS_ONLY},
    {"sin", 1, elementwise, elementwise, &SIN, FLOATS_ONLY},
    {"cos", 1, elementwise, elementwise, &COS, FLOATS_ONLY},
    {"erf", 1, elementwise, elementwise, &ERF, FLOATS_ONLY},
    {.name = NULL},
};
