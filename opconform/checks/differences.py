"""Gradients from central differences alone: for a reference that cannot be traced, or a case with `grad_step`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from opconform.bounds import Precision
from opconform.checks.cotangents import cotangents_of, signed_weights
from opconform.checks.expectation import Expectation, Expected
from opconform.checks.judge import judge_expected, spell
from opconform.checks.perturbation import estimated_bounds
from opconform.checks.tracing import plain_outputs
from opconform.checks.trial import Trial
from opconform.checks.verdict import Verdict
from opconform.core.dtypes import FORMATS, Array, index_of, widen
from opconform.core.result import Evidence, Mismatch
from opconform.ops.evaluate import quietly
from opconform.spec.draw import generator

_RELATIVE_STEP = 2.0**-16
_SHARES_OF_THE_STEP = (2.0**-24, 2.0**-16, 2.0**-8, 1.0)
_JITTER = 2.0**-40
_JUMP = 8 * FORMATS["float64"].roundoff / _RELATIVE_STEP
# Each element costs several runs of the reference. Past this many elements, groups take their place.
_MOST_ELEMENTS = 2048
_GROUPS = 16
# How many standard deviations a sum of errors with random signs may reach: a chance of about 1e-10.
_DEVIATIONS = 7


@dataclass(frozen=True)
class _Slope:
    """The derivative of Σ cotangent·output along a direction.

    `doubt` bounds the difference's own error, and reaches both sides of a kink. The others measure the terms summed.
    """

    value: float
    doubt: float
    mass: float
    spread: float


class _Differences:
    """Differences of the reference by one input."""

    def __init__(self, trial: Trial, place: int, reduced: str | None) -> None:
        self.trial, self.place = trial, place
        self.arguments = trial.arguments()
        self.weights = [None if it is None else widen(it) for it in cotangents_of(trial, reduced)]
        self.centre = plain_outputs(trial, self.arguments)
        self.noise = estimated_bounds(trial, self.arguments, self.centre, Precision.of(["float64"]))
        self.x = self.arguments[place].reshape(-1)
        size = np.nan_to_num(np.abs(self.x), posinf=0.0)
        typical = float(np.median(size[size > 0])) if size.any() else 1.0
        derived = _RELATIVE_STEP * np.where(size > 0, np.maximum(size, np.minimum(typical, size * 1024)), typical)
        self.steps = derived if trial.case.grad_step is None else np.full(size.shape, trial.case.grad_step)
        self.largest = float(np.max(size, initial=1.0))
        self.shares = _SHARES_OF_THE_STEP if trial.case.grad_step is None else (1.0,)
        precision = trial.precision(reduced)
        longest = max((length for x in self.arguments if x is not None for length in x.shape), default=1)
        self.rounding = 4 * precision.rounding(4) + math.sqrt(longest) * precision.accumulator
        self.rounding += precision.rounding(4) * self._condition()

    def _condition(self) -> float:
        """How many times over the outputs magnify a relative error in this input, as they do after a large offset."""
        jitter = _JITTER * signed_weights(generator(self.trial.case, self.trial.seed, "jitter"), self.x.shape)
        moved = self._outputs(slice(None), np.nan_to_num(self.x * jitter, posinf=0.0, neginf=0.0))
        pairs = [(a, b) for a, b, weight in zip(moved, self.centre, self.weights, strict=True) if weight is not None]
        change, size = (
            sum(float(np.sum(np.abs(part), where=np.isfinite(part))) for part in parts)
            for parts in ([a - b for a, b in pairs], [b for _, b in pairs])
        )
        return change / size / _JITTER if 0 < size < math.inf else 0.0

    def along(self, span: slice, shifts: Array) -> _Slope:
        """The change that moving these elements by `shifts` makes, to first order.

        A short step is noisy, but a long one may leap whole periods unawares. So each is held to the one before it.
        """
        # An output may absorb every step of a small element without a trace, so a stride tells which are reached.
        stride = np.where(shifts == 0, 0.0, np.copysign(_RELATIVE_STEP, self.x[span]))
        farthest = self._outputs(span, stride * self.largest)
        # So may an intermediate, as in exp(x) − 1. The output then moves in jumps: its slope × a rounding of 1.
        noises = [
            None if noise is None else noise + np.nan_to_num(np.abs(moved - centre), posinf=0.0) * _JUMP
            for noise, moved, centre in zip(self.noise, self._outputs(span, stride), self.centre, strict=True)
        ]
        best, *longer = (self._at(span, shifts, share, farthest, noises) for share in self.shares)
        for slope in longer:
            if not (slope.doubt <= best.doubt and abs(slope.value - best.value) <= slope.doubt + best.doubt):
                break
            best = slope
        return best

    def _at(
        self, span: slice, shifts: Array, share: float, farthest: Sequence[Array], noises: Sequence[Array | None]
    ) -> _Slope:
        value = doubt = mass = spread = 0.0
        moved = [self._outputs(span, shifts * (share * scale)) for scale in (1, -1, 0.5, -0.5)]
        for weight, noise, far, *outputs in zip(self.weights, noises, farthest, self.centre, *moved, strict=True):
            centre, up, down = outputs[:3]
            touched = ((up != centre) | (down != centre) | (far != centre)) & ~(np.isnan(centre) & np.isnan(up))
            if weight is None or noise is None or not touched.any():
                continue
            weight, noise, centre, up, down, half_up, half_down = (a[touched] for a in (weight, noise, *outputs))
            coarse, fine = (up - down) / 2, half_up - half_down
            # Curvature cancels here, and a kink does not.
            kink = 4 * (half_up + half_down - 2 * centre) - (up + down - 2 * centre)
            errors = 2 * np.abs(coarse - fine) + np.abs(kink) + noise
            value += float(np.sum(weight * fine))
            doubt += float(np.sum(np.abs(weight) * errors))
            mass += float(np.sum(np.abs(weight * fine)))
            spread = math.hypot(spread, float(np.linalg.norm(weight * fine)))
        return _Slope(value / share, doubt / share, mass / share, spread / share)

    def _outputs(self, span: slice, shifts: Array) -> list[Array]:
        x = self.x.copy()
        x[span] += shifts
        arguments = list(self.arguments)
        arguments[self.place] = x.reshape(arguments[self.place].shape)
        return plain_outputs(self.trial, arguments)

    def of_elements(self, places: Sequence[int]) -> Expectation:
        """The flat gradient at some places."""
        steps = self.steps[list(places)]
        slopes = [self.along(slice(at, at + 1), self.steps[at : at + 1]) for at in places]
        values, doubts, masses = (
            np.array([getattr(it, name) for it in slopes]) / steps for name in ("value", "doubt", "mass")
        )
        usable = np.isfinite(values + doubts + self.x[list(places)])
        # A kernel's formula may cancel where the derivative is small, so its neighbours' size counts too.
        typical = float(np.mean(masses[usable])) if usable.any() else 0.0
        name, case = self.trial.names[self.place], self.trial.case
        dtype = self.trial.setting.dtypes[name]
        doubts = np.where(usable, doubts + FORMATS[dtype].smallest_subnormal, np.inf)
        if "gradient" in case.tolerance:
            return Expectation(name, dtype, values, None).with_tolerance(case.tolerance["gradient"], doubts)
        return Expectation(name, dtype, values, doubts + self.rounding * (np.where(usable, masses, 0.0) + typical))


def _all_elements(trial: Trial, place: int, reduced: str | None) -> Expectation:
    flat = _Differences(trial, place, reduced).of_elements(range(trial.inputs[place].size))
    shape = trial.inputs[place].shape
    assert flat.allowance is not None
    return replace(flat, values=flat.values.reshape(shape), allowance=flat.allowance.reshape(shape))


def judge_by_differences(
    trial: Trial, arrays: Sequence[Array], wrt: Sequence[int], reduced: str | None, noun: str
) -> Verdict:
    step = "" if trial.case.grad_step is None else f" with step {trial.case.grad_step:g}"
    if sum(array.size for array in arrays) * trial.case.elements <= _MOST_ELEMENTS**2:
        expectations = [trial.once(_all_elements, place, reduced) for place in wrt]
        method = f"central differences{step}, element by element"
        return judge_expected(arrays, Expected(expectations, method, "gradient" in trial.case.tolerance), noun)
    with quietly():
        verdicts = [
            _in_groups(trial.once(_Differences, at, reduced), array, noun)
            for at, array in zip(wrt, arrays, strict=True)
        ]
    worst = max(verdicts, key=lambda it: (it.status == "fail", it.status == "pass", it.worst_ratio or 0.0))
    judged, unjudged = sum(it.judged for it in verdicts), sum(it.unjudged for it in verdicts)
    return replace(
        worst, judged=judged, unjudged=unjudged, method=f"central differences{step}, along random directions"
    )


def _in_groups(differences: _Differences, array: Array, noun: str) -> Verdict:
    """Test groups of elements along random directions, and halve the worst group down to one element."""
    trial, got = differences.trial, widen(array).reshape(-1)
    shifts = differences.steps * np.sign(signed_weights(generator(trial.case, trial.seed, "directions"), got.shape))
    shifts[~np.isfinite(differences.x)] = 0
    tolerance = trial.case.tolerance.get("gradient")

    def excess(span: slice) -> float:
        """Error over allowance, or NaN if differences say nothing here."""
        slope = differences.along(span, shifts[span])
        rounding = differences.rounding * slope.spread
        if tolerance:
            relative = tolerance.rtol + 2 * tolerance.ulp * FORMATS[trial.case.dtype].roundoff
            rounding = relative * slope.spread + tolerance.atol * float(np.linalg.norm(shifts[span]))
        error = abs(float(np.sum(got[span] * shifts[span], where=shifts[span] != 0)) - slope.value)
        allowance = slope.doubt + _DEVIATIONS * rounding + FORMATS["float64"].smallest_normal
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
    message = f'{noun} "{one.name}": {failing} of {len(told)} groups of elements outside the allowance, {spell(worst)}'
    evidence = Evidence(kind="values", tensor=one.name, shape=array.shape, wrong=failing, worst=(worst,))
    return replace(verdict, status="fail", message=message, evidence=evidence)
