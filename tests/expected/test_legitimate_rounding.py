"""Ways of rounding that a correct kernel may have, and that the plain formula does not show."""

import numpy as np

from opconform import Backend
from opconform.checks import run_case
from opconform_numpy import NumpyBackend
from support.in_process import Local, shipped_cases


def statuses(backend, op, start, check):
    cases = [case for case in shipped_cases(op) if case.id.startswith(f"{op}/edge.{start}")]
    return {it.status for case in cases for it in run_case(case, 0, [Local(backend)]) if it.check == check}


class RoundedFraction(Backend):
    """Resizes the last axis linearly, with the fraction between two neighbours kept in the dtype."""

    def forward(self, call):
        (x,), length = call.inputs, call.attrs["sizes"][-1]
        at = (np.arange(length) + 0.5) * x.shape[-1] / length - 0.5
        left, wide = at.astype(int), x.astype(np.float64)
        fraction = (at - left).astype(x.dtype).astype(np.float64)
        return [(wide[..., left] * (1 - fraction) + wide[..., left + 1] * fraction).astype(x.dtype)]


class RoundedQuotient(NumpyBackend):
    def backward(self, call, cotangents, wrt):
        (a, b), (cotangent,) = call.inputs, cotangents
        whole = (np.trunc if call.attrs["fmod"] else np.floor)(a / b)
        by_a = cotangent.astype(np.float64).sum(axis=1, keepdims=True).astype(a.dtype)
        return [(by_a, -cotangent * whole)[place] for place in wrt]


class RunningTotalWeight(Backend):
    def forward(self, call):
        x, target, weight = call.inputs
        losses = -x[np.arange(len(x)), target].astype(np.float64) * weight[target]
        return [np.asarray(losses.sum() / np.cumsum(weight[target])[-1], x.dtype)]


def test_linear_resizing_may_take_one_weight_from_1():
    start = "tiles-offsets[bfloat16,1x2x131x264,sizes=(1,2,131,259),mode=linear"
    assert statuses(RoundedFraction(), "resize", start, "output") == {"pass"}


def test_the_quotient_in_a_remainders_gradient_may_round_up_to_a_whole_number():
    assert statuses(RoundedQuotient(), "mod", "tiles-broadcast-long-column-2051[bfloat16", "gradient") == {"pass"}


def test_a_running_sum_of_a_few_class_weights_may_drift():
    assert statuses(RunningTotalWeight(), "negative_log_likelihood_loss", "long-weighted[float32", "output") == {"pass"}
