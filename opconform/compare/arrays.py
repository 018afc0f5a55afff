"""Judges a call's arrays against their expectations, for the output and gradient checks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from opconform.compare.elements import Comparison, compare
from opconform.compare.patterns import describe
from opconform.compare.truncation import is_truncated
from opconform.compare.verdict import Verdict
from opconform.core.dtypes import Array, Scalar
from opconform.core.result import Evidence, Mismatch
from opconform.expected.expectation import Expectation, Expected


def judge(arrays: Sequence[Array], expectations: Sequence[Expectation], noun: str) -> Verdict:
    """Compares well-formed arrays element by element. `noun` goes before an array's name in a message."""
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
    """Judges the elements, then warns of a spec's tolerance that is too wide, or else looks for truncation."""
    verdict = judge(arrays, expected.arrays, noun)
    if expected.by_tolerance:
        verdict.warnings = _lax_tolerance(expected.arrays, noun)
    else:
        verdict = _failed_if_truncated(verdict, arrays, expected.arrays, noun)
    verdict.method = expected.method
    return verdict


def _failed_if_truncated(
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
    worst = describe_mismatch(comparison.worst[0])
    return f"{comparison.wrong} of {comparison.judged} elements outside the allowance, {worst}"


def describe_mismatch(worst: Mismatch) -> str:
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
