"""No operator's allowance is so wide, or so much of it silent, that a slightly wrong kernel passes."""

import numpy as np
import pytest

from opconform.checks import run_case
from opconform.ops.registry import all_operators
from opconform_numpy import NumpyBackend
from opconform_numpy.table import BACKWARD
from support.in_process import Local, shipped_cases

RELATIVE_ERRORS = {"bfloat16": 0.25, "float16": 0.03, "float32": 1e-4, "float64": 1e-11}
DETERMINISTIC = [it for it in all_operators() if it.built_in and not it.random(it.vary[0] | {"training_mode": 0})]


def nudged(array):
    """With its largest element a little off."""
    array = np.array(array, order="C")
    flat = array.reshape(-1)
    if flat.size and array.dtype.name in RELATIVE_ERRORS:
        place = np.argmax(np.nan_to_num(np.abs(flat.astype(float)), posinf=0))
        with np.errstate(over="ignore"):
            flat[place] = float(flat[place]) * (1 - RELATIVE_ERRORS[array.dtype.name])
    elif flat.size:
        flat[-1] ^= flat.dtype.type(1)
    return array


class SlightlyWrong(NumpyBackend):
    def forward(self, call):
        first, *others = super().forward(call)
        return [nudged(first), *others]

    def backward(self, call, cotangents, wrt):
        *others, last = super().backward(call, cotangents, wrt)
        return [*others, nudged(last)]


@pytest.fixture(scope="module")
def backend():
    return Local(SlightlyWrong())


@pytest.mark.parametrize("operator", DETERMINISTIC, ids=lambda operator: operator.name)
def test_one_slightly_wrong_element_is_caught_in_every_dtype(operator, backend):
    cases = [case for case in shipped_cases(operator.name) if not case.raises]
    uncaught = {(dtype, "output") for dtype in operator.dtypes}
    uncaught |= {(case.dtype, "gradient") for case in cases if case.grad and operator.name in BACKWARD}
    for case in cases:
        if any(dtype == case.dtype for dtype, _ in uncaught):
            uncaught -= {(it.dtype, it.check) for it in run_case(case, 0, [backend]) if it.status == "fail"}
    assert uncaught == set()
