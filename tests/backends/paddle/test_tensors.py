"""Paddle gets the arguments as they are, and what it does with them is seen."""

import numpy as np
import pytest

from opconform import Call, OutputInfo, Unavailable, Unsupported
from opconform.runner.isolation.layouts import LaidOut
from opconform_frameworks.table import Row
from opconform_paddle import PaddleBackend
from support.in_process import results_of

pytestmark = pytest.mark.framework


def run(backend, op, *inputs, **attrs):
    return backend.forward(Call(op, inputs, attrs, np.dtype("float32"), [OutputInfo("out", np.dtype("float32"), None)]))


def planted(function):
    backend = PaddleBackend()
    backend.rows = {"tanh": Row(function)}
    return backend


def verdicts(backend):
    return [result.status for result in results_of(backend, "tanh", shape=(9,), grad=True)]


# The copy that is meant for an accelerator goes to the current device, which here is the CPU.
@pytest.mark.parametrize("device", ["cpu", "gpu"])
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("layout", ["transposed", "strided", "unaligned", "channels_last"])
def test_a_tensor_has_the_dtype_strides_and_values_of_its_array(paddle, layout, dtype, device):
    x = LaidOut(np.arange(120).reshape(2, 3, 4, 5).astype(dtype), layout).array
    bridge = PaddleBackend().bridge
    tensor = bridge._tensor(x, device)
    assert tensor.dtype == getattr(paddle, dtype)
    assert [stride * x.itemsize for stride in tensor.strides] == list(x.strides)
    assert (tensor.data_ptr() == x.ctypes.data) == (device == "cpu")
    np.testing.assert_array_equal(bridge._array(tensor), x, strict=True)


def test_wrong_kernels_fail(paddle):
    assert verdicts(PaddleBackend()) == ["pass", "pass"]
    assert verdicts(planted(lambda x: paddle.tanh(x) * 1.001)) == ["fail", "fail"]
    assert verdicts(planted(lambda x: paddle.tanh(x).detach() + (x - x.detach()))) == ["pass", "fail"]
    (in_place,) = results_of(planted(paddle.tanh_), "tanh", shape=(9,), grad=False)
    assert in_place.evidence.kind == "mutation"


@pytest.mark.parametrize(
    ("inputs", "axis", "exception", "cause"),
    [
        ([np.ones(2), np.ones(2, np.float32)], 0, TypeError, "isn't consistent"),
        ([np.ones(2), [1.0]], 0, TypeError, "Tensor"),
        ([np.ones(2)], 3, ValueError, "axis"),
        ([np.ones(2, np.uint16)], 0, Unsupported, "no uint16"),
        ([np.ones(2)[::-1]], 0, Unsupported, "negative strides"),
    ],
)
def test_a_refusal_has_the_right_kind(inputs, axis, exception, cause):
    with pytest.raises(exception, match=cause):
        run(PaddleBackend(), "concat", *inputs, axis=axis)


def test_a_dtype_without_a_kernel_is_unsupported():
    with pytest.raises(Unsupported, match="not registered"):
        run(PaddleBackend(), "sqrt", np.ones(2, np.float16))


@pytest.mark.parametrize("device", ["abacus", "gpu:99"])
def test_a_device_that_is_not_there_is_named(device):
    with pytest.raises(Unavailable, match=f"cannot use device '{device}'"):
        PaddleBackend(device)
