"""The output check: every element of every output against the reference."""

from dataclasses import replace

from opconform.checks.expectation import Expected
from opconform.checks.expected_outputs import expected_outputs
from opconform.checks.judge import judge_expected, twice
from opconform.checks.literals import with_literal
from opconform.checks.trial import Trial
from opconform.checks.verdict import Verdict, unless_well_formed
from opconform.core.exchange import Callee, Reply, Request

_NOUN = "output"


def check_output(trial: Trial, callee: Callee) -> Verdict:
    return twice(trial, lambda attempted: _attempt(attempted, callee))


def output_call(trial: Trial, reduced: str | None) -> tuple[Request, Expected]:
    """What the check asks of a backend, and what it expects."""
    expected = trial.once(expected_outputs, reduced)
    if literals := trial.is_first and trial.case.expect:
        arrays = [with_literal(literals[it.name], it) if it.name in literals else it for it in expected.arrays]
        expected = replace(expected, arrays=arrays)
    return trial.request([it.values.shape for it in expected.arrays]), expected


def _attempt(trial: Trial, callee: Callee) -> tuple[Verdict, Reply]:
    request, expected = output_call(trial, callee.description.reduced_precision)
    reply = callee.invoke(request)
    if malformed := unless_well_formed(trial.case, reply, [it.info for it in expected.arrays], _NOUN):
        return malformed, reply
    return judge_expected(reply.arrays, expected, _NOUN), reply
