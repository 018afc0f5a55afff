"""The gradient check: a backend's backward kernel against the derivative of the reference."""

from collections.abc import Sequence
from dataclasses import replace

from opconform.checks.chain_rule import chain_rule_gradients
from opconform.checks.cotangents import cotangents_of, output_shapes
from opconform.checks.differences import judge_by_differences
from opconform.checks.judge import judge_expected, twice
from opconform.checks.trial import Trial
from opconform.checks.verdict import Verdict, unless_well_formed
from opconform.core.backend import OutputInfo
from opconform.core.exchange import Callee, Reply

_NOUN = "the gradient of"


def check_gradient(trial: Trial, callee: Callee, names: Sequence[str]) -> Verdict:
    otherwise = "" if trial.layout == "contiguous" else f" and only the cotangents {trial.layout}"
    return twice(trial, lambda attempted: _attempt(attempted, callee, names), otherwise)


def _attempt(trial: Trial, callee: Callee, names: Sequence[str]) -> tuple[Verdict, Reply]:
    reduced = callee.description.reduced_precision
    wrt = [trial.names.index(name) for name in names]
    # The backend goes first: if it has no backward kernel, the reference's gradient is never needed.
    reply = callee.invoke(trial.request(output_shapes(trial, reduced), cotangents_of(trial, reduced), wrt))
    wanted = [OutputInfo(trial.names[place], trial.inputs[place].dtype, trial.inputs[place].shape) for place in wrt]
    if malformed := unless_well_formed(trial.case, reply, wanted, _NOUN):
        return malformed, reply
    expected = trial.once(chain_rule_gradients, reduced) if trial.case.grad_step is None else None
    if expected is None:
        return judge_by_differences(trial, reply.arrays, wrt, reduced, _NOUN), reply
    by_name = {it.name: it for it in expected.arrays}
    return judge_expected(reply.arrays, replace(expected, arrays=[by_name[name] for name in names]), _NOUN), reply
