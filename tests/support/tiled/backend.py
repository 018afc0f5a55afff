"""Finds a variant's kernel, widens its inputs and rounds its results."""

import numpy as np

from opconform import Backend, Unsupported
from opconform_numpy import NumpyBackend

from . import attention, convolution, cross_entropy, matrix_products, normalization, rotary, softmax, sums
from .arithmetic import is_16_bit, summed_to
from .variants import FAULTS, STYLES

# A forward kernel takes the call, the variant and the inputs. A backward kernel takes the cotangent before the inputs.
KERNELS = {
    "attention": (attention.forward, attention.backward),
    "conv": (convolution.forward, convolution.backward),
    "cum_sum": (sums.cum_sum, sums.cum_sum_backward),
    "gemm": (matrix_products.gemm, matrix_products.gemm_backward),
    "layer_normalization": (normalization.layer, normalization.layer_backward),
    "log_softmax": (softmax.log_softmax, softmax.log_softmax_backward),
    "mat_mul": (matrix_products.mat_mul, matrix_products.mat_mul_backward),
    "reduce_mean": (sums.reduce, sums.reduce_backward),
    "reduce_sum": (sums.reduce, sums.reduce_backward),
    "rms_normalization": (normalization.rms, normalization.rms_backward),
    "rotary_embedding": (rotary.forward, rotary.backward),
    "softmax": (softmax.softmax, softmax.softmax_backward),
    "softmax_cross_entropy_loss": (cross_entropy.forward, cross_entropy.backward),
}


class Tiled(Backend):
    """One operator's kernel, with the fault or the style that `variant` names."""

    def __init__(self, variant):
        variants = FAULTS | STYLES
        if variant not in variants:
            raise ValueError(f"no fault or style is named {variant!r}")
        self.variant, self.op = variant, variants[variant].op
        self.fallback = NumpyBackend()

    @np.errstate(all="ignore")
    def forward(self, call):
        kernel, _ = self._kernels(call)
        # Integers do not round, and an output has no shape when the input is invalid.
        if call.dtype.kind in "iu" or any(output.shape is None for output in call.outputs):
            return self.fallback.forward(call)
        results = kernel(call, self.variant, *map(_widened, call.inputs))
        return [np.asarray(result).astype(output.dtype) for result, output in zip(results, call.outputs, strict=False)]

    @np.errstate(all="ignore")
    def backward(self, call, cotangents, wrt):
        _, kernel = self._kernels(call)
        gradients = kernel(call, self.variant, *map(_widened, (cotangents[0], *call.inputs)))
        return [summed_to(gradients[place], call.inputs[place].shape).astype(call.inputs[place].dtype) for place in wrt]

    def _kernels(self, call):
        if call.op != self.op:
            raise Unsupported(call.op)
        return KERNELS[call.op]


def _widened(x):
    return x.astype(np.float32) if x is not None and is_16_bit(x.dtype) else x
