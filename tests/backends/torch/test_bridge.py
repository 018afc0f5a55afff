"""The backend hands PyTorch the arguments as they are, and hides nothing that it does."""

import numpy as np
import pytest

from opconform import Call, OutputInfo, Unavailable, Unsupported
from opconform.runner.isolation.layouts import LaidOut
from opconform_frameworks.table import Row
from opconform_torch import TorchBackend
from support.in_process import results_of

pytestmark = pytest.mark.framework


def call_of(op, *inputs, **attrs):
    return Call(op, inputs, attrs, inputs[0].dtype, [OutputInfo("out", inputs[0].dtype, None)])


def with_row(op, function, **options):
    backend = TorchBackend(**options)
    backend.rows = {op: Row(function)}
    return backend


def statuses(results):
    return {result.check: result.status for result in results}


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("layout", ["transposed", "strided", "unaligned", "channels_last"])
def test_a_kernel_gets_the_very_memory_and_strides(layout, dtype):
    seen = []
    x = LaidOut(np.ones((2, 3, 4, 5), dtype), layout).array
    with_row("relu", lambda tensor: seen.append(tensor) or tensor).forward(call_of("relu", x))
    assert seen[0].data_ptr() == x.ctypes.data
    assert seen[0].stride() == tuple(stride // x.itemsize for stride in x.strides)


def test_negative_strides_are_not_copied_away():
    with pytest.raises(Unsupported, match="negative strides"):
        TorchBackend().forward(call_of("relu", np.ones(3)[::-1]))


@pytest.mark.parametrize("layout", ["strided", "unaligned", "channels_last"])
def test_a_copy_on_a_device_keeps_the_strides_and_the_misalignment(layout):
    """The device cpu:0 takes the path of an accelerator."""
    seen = []
    x = LaidOut(np.arange(120, dtype=np.float32).reshape(2, 3, 4, 5), layout).array
    (y,) = with_row("relu", lambda tensor: seen.append(tensor) or tensor, device="cpu:0").forward(call_of("relu", x))
    assert seen[0].data_ptr() != x.ctypes.data
    assert (seen[0].data_ptr() % 64, y.strides, y.tolist()) == (x.ctypes.data % 64, x.strides, x.tolist())


@pytest.mark.parametrize("device", ["cpu", "cpu:0"])
def test_a_write_to_an_input_fails(torch, device):
    output, *_ = results_of(with_row("relu", torch.relu_, device=device), "relu", shape=(9,), grad=False)
    assert (output.status, output.evidence.kind) == ("fail", "mutation")


def test_a_result_of_another_dtype_fails():
    output, *_ = results_of(with_row("relu", lambda x: x.relu().double()), "relu", shape=(9,), grad=False)
    assert (output.status, output.evidence.kind) == ("fail", "dtype")


def test_gradients_come_from_autograd():
    right = results_of(TorchBackend(), "tanh", shape=(9,), grad=True)
    straight_through = with_row("tanh", lambda x: x.tanh().detach() + (x - x.detach()))
    wrong = results_of(straight_through, "tanh", shape=(9,), grad=True)
    assert statuses(right) == {"output": "pass", "gradient": "pass"}
    assert statuses(wrong) == {"output": "pass", "gradient": "fail"}


def test_exceptions_are_sorted_by_what_they_mean():
    backend, matrix = TorchBackend(), np.ones((2, 3), np.float32)
    with pytest.raises(Unsupported, match="not implemented for 'UInt32'"):
        backend.forward(call_of("mat_mul", *[np.ones((2, 2), np.uint32)] * 2))
    with pytest.raises(TypeError, match="same dtype"):
        backend.forward(call_of("mat_mul", matrix, matrix.T.astype(np.float64)))
    with pytest.raises(ValueError, match="cannot be multiplied"):
        backend.forward(call_of("mat_mul", matrix, matrix))


def test_a_refusal_of_valid_input_is_an_error():
    output, *_ = results_of(with_row("relu", lambda x: x.reshape(2)), "relu", shape=(9,), grad=False)
    assert output.status == "error"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"device": "abacus"}, "cannot use device 'abacus'"),
        ({"device": "cuda:99"}, "cannot use device 'cuda:99'"),
        ({"compile": "yes"}, "compile must be true or false, not 'yes'"),
    ],
)
def test_a_bad_option_names_its_cause(options, cause):
    with pytest.raises(Unavailable, match=cause):
        TorchBackend(**options)


def test_compiling_never_falls_back_to_eager(torch):
    """A row that answers whether it is being compiled, at more shapes than one function may be compiled for."""
    backend = with_row("identity", lambda x: x if torch.compiler.is_compiling() else None, compile="true")
    for length in range(torch._dynamo.config.recompile_limit + 2):
        assert backend.forward(call_of("identity", np.ones(length)))[0].shape == (length,)

    def breaks_the_graph(x):
        torch._dynamo.graph_break()
        return x

    with pytest.raises(Unsupported, match="graph_break"):
        with_row("identity", breaks_the_graph, compile="true").forward(call_of("identity", np.ones(3)))


def test_compiling_that_is_switched_off_is_an_error(monkeypatch):
    monkeypatch.setenv("TORCHDYNAMO_DISABLE", "1")
    with pytest.raises(AssertionError, match="switched off"):
        TorchBackend(compile="true").forward(call_of("relu", np.ones(3)))


def test_a_row_that_declines_while_compiled_gives_its_reason():
    with pytest.raises(Unsupported, match=r"^silu has no alpha$"):
        TorchBackend(compile="true").forward(call_of("swish", np.ones(3), alpha=2.0))


def test_compiled_kernels_are_checked_forward_and_backward(torch):
    right = results_of(TorchBackend(compile="true"), "tanh", shape=(19,), grad=True)
    wrong_when_compiled = with_row("tanh", lambda x: x.tanh() * (1 + torch.compiler.is_compiling()), compile="true")
    assert statuses(right) == {"output": "pass", "gradient": "pass"}
    assert statuses(results_of(wrong_when_compiled, "tanh", shape=(19,), grad=True)) == {
        "output": "fail",
        "gradient": "fail",
    }
