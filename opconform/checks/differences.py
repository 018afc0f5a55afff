"""Judges gradients by central differences alone: element by element, or in groups where that is too slow."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from opconform.compare.arrays import describe_mismatch, judge_expected
from opconform.compare.verdict import Verdict
from opconform.core.dtypes import Array, float_format, index_of, widen
from opconform.core.numerics import Numerics
from opconform.core.result import Evidence, Mismatch
from opconform.expected.cotangents import signed_weights
from opconform.expected.differences import Differences, gradient_by_differences
from opconform.expected.drawn_case import DrawnCase
from opconform.expected.expectation import Expected
from opconform.ops.evaluate import quietly
from opconform.spec.draw import generator

# Each element costs several runs of the reference. Past this many elements, groups take their place.
_MOST_ELEMENTS = 2048
_GROUPS = 16
# How many standard deviations a sum of errors with random signs may reach: a chance of about 1e-10.
_DEVIATIONS = 7


def judge_by_differences(
    drawn: DrawnCase, arrays: Sequence[Array], wrt: Sequence[int], numerics: Numerics, noun: str
) -> Verdict:
    step = "" if drawn.case.grad_step is None else f" with step {drawn.case.grad_step:g}"
    if sum(array.size for array in arrays) * drawn.case.elements <= _MOST_ELEMENTS**2:
        expectations = [drawn.cached(gradient_by_differences, place, numerics) for place in wrt]
        method = f"central differences{step}, element by element"
        return judge_expected(arrays, Expected(expectations, method, "gradient" in drawn.case.tolerance), noun)
    with quietly():
        verdicts = [
            _in_groups(drawn.cached(Differences, at, numerics), array, noun)
            for at, array in zip(wrt, arrays, strict=True)
        ]
    worst = max(verdicts, key=lambda it: (it.status == "fail", it.status == "pass", it.worst_ratio or 0.0))
    judged, unjudged = sum(it.judged for it in verdicts), sum(it.unjudged for it in verdicts)
    return replace(
        worst, judged=judged, unjudged=unjudged, method=f"central differences{step}, along random directions"
    )


def _in_groups(differences: Differences, array: Array, noun: str) -> Verdict:
    """Test groups of elements along random directions, and halve the worst group down to one element."""
    drawn, got = differences.drawn, widen(array).reshape(-1)
    shifts = differences.steps * np.sign(signed_weights(generator(drawn.case, drawn.seed, "directions"), got.shape))
    shifts[~np.isfinite(differences.x)] = 0
    tolerance = drawn.case.tolerance.get("gradient")

    def excess(span: slice) -> float:
        """Error over allowance, or NaN if differences say nothing here."""
        slope = differences.along(span, shifts[span])
        rounding = differences.rounding * slope.spread
        if tolerance:
            relative = tolerance.rtol + 2 * tolerance.ulp * float_format(drawn.case.dtype).roundoff
            rounding = relative * slope.spread + tolerance.atol * float(np.linalg.norm(shifts[span]))
        error = abs(float(np.sum(got[span] * shifts[span], where=shifts[span] != 0)) - slope.value)
        allowance = slope.doubt + _DEVIATIONS * rounding + float_format("float64").smallest_normal
        return math.nan if not math.isfinite(allowance) else math.inf if math.isnan(error) else error / allowance

    def split(span: slice, count: int) -> list[slice]:
        cuts = np.unique(np.linspace(span.start, span.stop, count + 1).astype(int)).tolist()
        return [slice(*pair) for pair in pairwise(cuts)]

    groups = [(excess(span), span) for span in split(slice(0, got.size), _GROUPS)]
    told = [(ratio, span) for ratio, span in groups if not math.isnan(ratio)]
    judged = sum(span.stop - span.start for _, span in told)
    if not told:
        return Verdict(
            "skip" if got.size else "pass", "differences are not finite" if got.size else "", unjudged=got.size
        )
    ratio, span = max(told, key=lambda pair: pair[0])
    verdict = Verdict("pass", worst_ratio=ratio, judged=judged, unjudged=got.size - judged)
    if ratio <= 1:
        return verdict
    while span.stop - span.start > 1:
        span = max(split(span, 2), key=lambda half: np.nan_to_num(excess(half)))
    one = differences.of_elements([span.start])
    assert one.allowance is not None
    index = index_of(span.start, array.shape)
    value, expected, allowance = float(got[span.start]), float(one.values[0]), float(one.allowance[0])
    worst = Mismatch(
        index,
        value,
        expected,
        allowance,
        float(np.nan_to_num(abs(value - expected) / allowance, nan=math.inf, posinf=math.inf)),
    )
    failing = sum(ratio > 1 for ratio, _ in told)
    message = f'{noun} "{one.name}": {failing} of {len(told)} groups of elements outside the allowance, '
    message += describe_mismatch(worst)
    evidence = Evidence(kind="values", tensor=one.name, shape=array.shape, wrong=failing, worst=(worst,))
    return replace(verdict, status="fail", message=message, evidence=evidence)
