"""The backend runs JAX's compiled programs, and hides nothing that they do."""

import gc
import os
import subprocess
import sys

import numpy as np
import pytest

from opconform import Call, OutputInfo, Unavailable
from opconform_frameworks.table import Row
from opconform_jax import JaxBackend
from support.in_process import results_of

pytestmark = pytest.mark.framework


def call_of(op, *inputs, **attrs):
    return Call(op, inputs, attrs, inputs[0].dtype, [OutputInfo("out", inputs[0].dtype, None)])


def with_row(op, function):
    backend = JaxBackend()
    backend.rows = {op: Row(function)}
    return backend


def statuses(results):
    return [result.status for result in results]


def test_64_bit_types_keep_all_their_bits():
    backend = JaxBackend()
    assert backend.forward(call_of("neg", np.array([2**53 + 1])))[0].tolist() == [-(2**53) - 1]
    assert backend.forward(call_of("neg", np.array([0.1])))[0].tolist() == [-0.1]


def test_a_result_of_another_dtype_fails():
    (output,) = results_of(with_row("abs", lambda x: abs(x).astype("float64")), "abs", shape=(9,), grad=False)
    assert (output.status, output.evidence.kind) == ("fail", "dtype")


def test_gradients_come_from_vjp(jax):
    stop = jax.lax.stop_gradient
    straight_through = with_row("tanh", lambda x: stop(jax.numpy.tanh(x)) + (x - stop(x)))
    assert statuses(results_of(JaxBackend(), "tanh", shape=(9,), grad=True)) == ["pass", "pass"]
    assert statuses(results_of(straight_through, "tanh", shape=(9,), grad=True)) == ["pass", "fail"]


def test_each_gradient_goes_to_the_input_that_was_asked_for():
    backend, call, cotangents = JaxBackend(), call_of("mul", np.array(2.0), np.array(3.0)), [np.array(10.0)]
    assert [backend.backward(call, cotangents, wrt) for wrt in ([0], [1], [1, 0])] == [[30], [20], [20, 30]]


def test_a_program_is_reused_for_other_data_and_not_for_other_attributes():
    traced, backend = [], JaxBackend()
    backend.rows = {"elu": Row(lambda x, *, alpha: traced.append(alpha) or x * alpha, keywords=("alpha",))}
    calls = [call_of("elu", np.array(x), alpha=alpha) for x, alpha in ((1.0, 2), (5.0, 2), (5.0, 3))]
    assert [backend.forward(call) for call in calls] == [[2], [10], [15]]
    assert traced == [2, 3]


def test_programs_that_leave_the_cache_are_freed():
    backend = JaxBackend()
    client, programs = backend.bridge.started("cpu").client, backend.bridge._program

    def alive_after_clearing():
        programs.cache_clear()
        gc.collect()
        return len(client.live_executables())

    before = alive_after_clearing()
    for length in range(1, 5):
        backend.forward(call_of("sqrt", np.ones(length)))
    assert len(client.live_executables()) == before + 4
    assert alive_after_clearing() == before
    assert programs.cache_info().maxsize


def test_a_shape_that_does_not_fit_is_a_value_error():
    with pytest.raises(ValueError, match="contracting dimensions"):
        JaxBackend().forward(call_of("mat_mul", np.ones((2, 3)), np.ones((2, 3))))


def test_a_refusal_of_valid_input_is_an_error():
    assert statuses(results_of(with_row("abs", lambda x: x.reshape(2)), "abs", shape=(9,), grad=False)) == ["error"]


@pytest.mark.parametrize(
    ("device", "cause"),
    [
        ("abacus", "cannot use device 'abacus': .*abacus"),
        ("cpu:99", "the last cpu device is cpu:0"),
        ("cpu:first", "a platform with an optional index"),
        ("", "a platform with an optional index"),
    ],
)
def test_a_bad_device_names_its_cause(device, cause):
    with pytest.raises(Unavailable, match=cause):
        JaxBackend(device)


def test_only_the_platform_that_was_asked_for_is_started():
    """JAX would fail on the platform that the environment names, if it tried it."""
    script = "import jax.extend as it, opconform_jax; opconform_jax.JaxBackend(); print(*it.backend.backends())"
    environment = {**os.environ, "JAX_PLATFORMS": "cpu,abacus"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "cpu\n"
