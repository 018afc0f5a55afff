"""The output check: every element of every output against the reference."""

from dataclasses import replace

from opconform.checks.expected_outputs import expected_outputs
from opconform.checks.judge import judge_expected, twice
from opconform.checks.literals import with_literal
from opconform.checks.trial import Trial
from opconform.checks.verdict import Verdict, unless_well_formed
from opconform.core.exchange import Callee, Reply

_NOUN = "output"


def check_output(trial: Trial, callee: Callee) -> Verdict:
    return twice(trial, lambda attempted: _attempt(attempted, callee))


def _attempt(trial: Trial, callee: Callee) -> tuple[Verdict, Reply]:
    case = trial.case
    expected = trial.once(expected_outputs, callee.description.reduced_precision)
    literals = case.expect if trial.is_first else {}
    arrays = [with_literal(literals[it.name], it) if it.name in literals else it for it in expected.arrays]
    reply = callee.invoke(trial.request([it.values.shape for it in arrays]))
    if malformed := unless_well_formed(case, reply, [it.info for it in arrays], _NOUN):
        return malformed, reply
    return judge_expected(reply.arrays, replace(expected, arrays=arrays), _NOUN), reply
