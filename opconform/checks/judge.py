"""From a backend's arrays and their expectations to a verdict. The output and gradient checks share this."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from opconform.checks.compare import Comparison, compare
from opconform.checks.expectation import Expectation, Expected
from opconform.checks.patterns import describe
from opconform.checks.trial import Refusal, Trial
from opconform.checks.truncation import is_truncated
from opconform.checks.verdict import Verdict
from opconform.core.dtypes import Array, Scalar
from opconform.core.exchange import Reply
from opconform.core.result import FAILING, Evidence, Mismatch

Attempt = Callable[[Trial], tuple[Verdict, Reply]]


def judge(arrays: Sequence[Array], expectations: Sequence[Expectation], noun: str) -> Verdict:
    """The arrays must be well formed. `noun` goes before an array's name in a message."""
    verdict = Verdict("pass", worst_ratio=0.0)
    for array, expectation in zip(arrays, expectations, strict=True):
        comparison = compare(array, expectation)
        verdict.worst_ratio = max(verdict.worst_ratio or 0.0, comparison.worst_ratio)
        verdict.judged += comparison.judged
        verdict.unjudged += comparison.unjudged
        if comparison.wrong and verdict.status == "pass":
            verdict.status, verdict.message = "fail", f'{noun} "{expectation.name}": {summarise(comparison)}'
            verdict.evidence = _evidence(array, expectation, comparison)
    if verdict.unjudged and not verdict.judged:
        return replace(verdict, status="skip", message="the standard is silent on every element", worst_ratio=None)
    return verdict


def judge_expected(arrays: Sequence[Array], expected: Expected, noun: str) -> Verdict:
    """A user's tolerance may be too wide, and only a derived allowance claims that the result is rounded."""
    verdict = judge(arrays, expected.arrays, noun)
    if expected.by_tolerance:
        verdict.warnings = _lax_tolerance(expected.arrays, noun)
    else:
        verdict = _unless_rounded(verdict, arrays, expected.arrays, noun)
    verdict.method = expected.method
    return verdict


def _unless_rounded(
    verdict: Verdict, arrays: Sequence[Array], expectations: Sequence[Expectation], noun: str
) -> Verdict:
    """A pass becomes a failure if an array was truncated to its dtype."""
    for array, expectation in zip(arrays, expectations, strict=False):
        if verdict.status == "pass" and is_truncated(array, expectation):
            evidence = Evidence(
                kind="values", tensor=expectation.name, shape=array.shape, patterns=("truncated, not rounded",)
            )
            message = f'{noun} "{expectation.name}" is truncated to {expectation.dtype}, not rounded to nearest'
            return replace(verdict, status="fail", message=message, evidence=evidence)
    return verdict


def _evidence(array: Array, expectation: Expectation, comparison: Comparison) -> Evidence:
    error_map, patterns = describe(array, expectation)
    return Evidence(
        kind="values",
        tensor=expectation.name,
        shape=array.shape,
        wrong=comparison.wrong,
        worst=comparison.worst,
        map=error_map,
        patterns=patterns,
    )


def summarise(comparison: Comparison) -> str:
    return f"{comparison.wrong} of {comparison.judged} elements outside the allowance, {spell(comparison.worst[0])}"


def spell(worst: Mismatch) -> str:
    got, expected = _apart(worst.got, worst.expected)
    excess = f" ({worst.ratio:.3g} × allowed)" if np.isfinite(worst.ratio) else ""
    return f"worst at {list(worst.index)}: got {got}, expected {expected}{excess}"


def _apart(got: Scalar, expected: Scalar) -> tuple[str, str]:
    """Two numbers, with enough digits to differ."""
    if isinstance(got, float) and isinstance(expected, float):
        for digits in (4, 7, 10):
            if f"{got:.{digits}g}" != f"{expected:.{digits}g}":
                return f"{got:.{digits + 2}g}", f"{expected:.{digits + 2}g}"
    return str(got), str(expected)


def _lax_tolerance(expectations: Sequence[Expectation], noun: str) -> tuple[str, ...]:
    """A warning for each array that would pass if it were all zeros, although it should not be."""
    warnings = []
    for it in expectations:
        zeros = np.zeros(it.values.shape, it.info.dtype)
        strict = replace(it, allowance=None if it.allowance is None else np.where(np.isinf(it.allowance), np.inf, 0.0))
        if not compare(zeros, it).wrong and compare(zeros, strict).wrong:
            warnings.append(f'the tolerance is so wide that {noun} "{it.name}" would pass if it were all zeros')
    return tuple(warnings)


def twice(trial: Trial, attempt: Attempt, otherwise: str = "") -> Verdict:
    """Attempt the case and, if it passes, the same shapes with other data. `otherwise` says what else differs then."""
    verdict, reply = attempt(trial)
    verdict.notes = tuple(reply.notes)
    if verdict.status != "pass" or trial.second is None:
        return verdict
    try:
        second, second_reply = attempt(trial.second)
    except Refusal:  # the other data is not valid, which is no fault of the spec or the backend
        return verdict
    if second.status not in FAILING:
        verdict.worst_ratio = max(verdict.worst_ratio or 0.0, second.worst_ratio or 0.0)
        return verdict
    second.notes = tuple(second_reply.notes)
    second.message = f"on a second call, with other data of the same shapes{otherwise}: {second.message}"
    wrong_values = second.evidence is not None and second.evidence.kind == "values"
    if second.evidence and wrong_values and (_equal(reply, second_reply) or attempt(trial)[0].status == "fail"):
        second.evidence = replace(second.evidence, kind="history")
        second.message += "; the answer depends on an earlier call"
    return second


def _equal(one: Reply, other: Reply) -> bool:
    """Masks, indices and zeros are often equal by chance, and then a third call has to tell."""
    return any(a.any() for a in one.arrays) and all(
        a.dtype.kind not in "biu" and a.tobytes() == b.tobytes() for a, b in zip(one.arrays, other.arrays, strict=True)
    )
