"""Calls for the `ort` backend, made without the catalogue."""

import ml_dtypes
import numpy as np

from opconform import Call, OutputInfo

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
FLOATS = [np.dtype(np.float16), BFLOAT16, np.dtype(np.float32), np.dtype(np.float64)]


def call(op, *inputs, dtype=None, returns=None, valid=True, **attrs):
    """`returns` lists the outputs' dtypes. The backend reads only whether their shapes are known."""
    dtype = np.dtype(dtype or inputs[0].dtype)
    outputs = [OutputInfo(f"out{i}", np.dtype(d), () if valid else None) for i, d in enumerate(returns or [dtype])]
    return Call(op, list(inputs), attrs, dtype, outputs)


def f32(*values):
    return np.array(values, np.float32)


def assert_same(got, expected):
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(got.astype(np.float64), expected.astype(np.float64))
