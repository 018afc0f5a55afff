"""Which checks a case gets, and running them on each backend."""

from collections.abc import Sequence

from opconform.checks.cotangents import output_shapes
from opconform.checks.distribution import check_distribution
from opconform.checks.expected_outputs import expected_outputs
from opconform.checks.gradient import check_gradient
from opconform.checks.output import check_output
from opconform.checks.rejection import check_rejection
from opconform.checks.trial import Trial
from opconform.checks.verdict import Verdict
from opconform.core.case import Case, Check
from opconform.core.exchange import Callee
from opconform.core.result import FAILING, Result
from opconform.core.serialise import case_to_json
from opconform.ops.registry import get_operator

_WITHOUT_VARIANTS = {"output": check_output, "distribution": check_distribution, "rejection": check_rejection}


def planned_checks(case: Case) -> list[tuple[Check, str]]:
    """The check and the variant of each result that a backend gets for this case."""
    if case.raises:
        return [("rejection", "")]
    if get_operator(case.op).random(case.attrs):
        return [("distribution", "")]
    return [("output", ""), *(("gradient", variant_of(names)) for names in case.grad)]


def run_case(case: Case, seed: int, callees: Sequence[Callee]) -> list[Result]:
    """Every check on every backend, with the reference computed once. Raises SpecError if it refuses the case."""
    planned = planned_checks(case)
    if case.skip is not None:
        return [_result(case, callee, *key, Verdict("skip", case.skip)) for callee in callees for key in planned]
    trial = Trial(case, seed)

    def on_every_backend(check: Check, variant: str) -> list[Result]:
        return [_result(case, callee, check, variant, verdict_of(trial, callee, check, variant)) for callee in callees]

    first, *gradients = planned
    by_check = [on_every_backend(*first)]
    if gradients:
        _free_outputs(trial, callees)
        by_check += [on_every_backend(*key) for key in gradients]
    return [result for of_backend in zip(*by_check, strict=True) for result in of_backend]


def _free_outputs(trial: Trial, callees: Sequence[Callee]) -> None:
    """Gradient checks need their shapes alone, and the rest is a fifth of a large case's memory."""
    for callee in callees:
        output_shapes(trial, callee.description.reduced_precision)
    trial.forget(expected_outputs)


def variant_of(names: Sequence[str]) -> str:
    return f"wrt={','.join(names)}"


def verdict_of(trial: Trial, callee: Callee, check: Check, variant: str) -> Verdict:
    if check == "gradient":
        return check_gradient(trial, callee, next(names for names in trial.case.grad if variant_of(names) == variant))
    return _WITHOUT_VARIANTS[check](trial, callee)


def _result(case: Case, callee: Callee, check: Check, variant: str, verdict: Verdict) -> Result:
    return Result(
        id=case.id,
        op=case.op,
        dtype=case.dtype,
        backend=callee.label,
        check=check,
        variant=variant,
        origin=case.origin,
        case=case_to_json(case) if verdict.status in FAILING else None,
        **vars(verdict),
    )
