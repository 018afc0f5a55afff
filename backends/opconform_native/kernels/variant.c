/* The floating-point operators, in one working precision and for one instruction set. CMakeLists.txt compiles this
 * file once for each, and only the list at the end is visible outside it. */
#include "activations.h"
#include "arithmetic.h"
#include "huber_loss.h"
#include "mat_mul.h"
#include "normalization.h"
#include "predicates.h"
#include "random.h"
#include "reductions.h"
#include "softmax.h"

const Operator *const VARIANT[] = {
    activation_operators, arithmetic_operators,    huber_loss_operators,
    mat_mul_operators,    normalization_operators, predicate_operators,
    random_operators,     reduction_operators,     softmax_operators,
    NULL,
};
