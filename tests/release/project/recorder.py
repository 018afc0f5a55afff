"""A backend that declines each call with a digest of its data, so that the report has the digest beside the id."""

import hashlib

import numpy as np

from opconform import Backend, Unsupported


def contents(value):
    if not isinstance(value, np.ndarray | np.generic):
        return value
    # A stride means nothing along an axis of one element, or in an empty array.
    strides = [stride for stride, length in zip(value.strides, value.shape, strict=True) if length > 1 and value.size]
    elements = np.array(value, order="C").reshape(-1)
    if elements.dtype.kind not in "biu":
        # Processors differ in the bits of the NaNs that they make.
        with np.errstate(invalid="ignore"):
            elements[np.isnan(elements)] = np.nan
    return value.dtype.name, value.shape, strides, elements.tobytes()


def digest(call, cotangents=(), wrt=()):
    outputs = [(output.name, output.dtype.name) for output in call.outputs]
    data = [outputs, [contents(it) for it in call.inputs], [contents(it) for it in cotangents], list(wrt)]
    return "digest " + hashlib.sha256(repr(data).encode()).hexdigest()[:12]


class Recorder(Backend):
    def forward(self, call):
        raise Unsupported(digest(call))

    def backward(self, call, cotangents, wrt):
        raise Unsupported(digest(call, cotangents, wrt))
