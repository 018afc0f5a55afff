import itertools
from dataclasses import replace

import numpy as np
import pytest

from opconform.checks import Auditor, audit
from opconform.checks.expected_outputs import expected_outputs
from opconform.checks.judge import judge_expected
from opconform.checks.output import output_call
from opconform.checks.preparation import foreseen_calls, prepare
from opconform.checks.together import likeness
from opconform.checks.trial import Trial
from opconform.checks.verdict import unless_well_formed
from opconform.core.clearance import is_cleared
from opconform.core.dtypes import widen
from opconform.ops.draft import Draft
from opconform.ops.registry import all_operators, get_operator
from opconform.runner.answer import answer
from opconform.runner.batches import SMALL_ELEMENTS
from opconform.spec.resolve import resolve
from opconform.triage.explore.breed import breed
from support.faults import CORRECT, FAULTS, Planted
from support.in_process import shipped_cases

WITH_ROWS = [it for it in all_operators() if it.built_in and it.family.coupled_axes]


def small_parts(operator):
    """Its shipped cases, with their special values, and some that nobody chose."""
    bred = [it.case for dtype in operator.dtypes[:4] for it in itertools.islice(breed(operator, dtype, 1), 5)]
    return [case for case in shipped_cases(operator.name) + bred if case.elements <= SMALL_ELEMENTS and likeness(case)]


def contents(trial):
    expected = trial.once(expected_outputs, None)
    return expected.method, [(it.info, widen(it.values), it.allowance, it.signed_zeros) for it in expected.arrays]


@pytest.mark.parametrize("operator", WITH_ROWS, ids=lambda it: it.name)
def test_a_case_expects_the_same_among_others_as_alone_and_is_as_valid(operator):
    cases, auditor = small_parts(operator), Auditor(0)
    trials = prepare(cases, 0, [None])
    assert trials
    for trial in trials:
        alone = Trial(trial.case, 0)
        np.testing.assert_equal(contents(trial), contents(alone), trial.case.id)
        if alone.second:
            np.testing.assert_equal(contents(trial.second), contents(alone.second), trial.case.id)
        if auditor.vouches_for(trial.case):
            assert audit(trial.case, 0) is None
        else:
            auditor.audit(trial.case)


def huber(name, shape=(2, 3), dtype="float32", **draft):
    return resolve(get_operator("huber_loss"), Draft(name, shape, **draft), dtype)


def test_like_cases_and_their_second_calls_share_one_pass_of_the_reference():
    trials = prepare([huber("a"), huber("b", (5,)), huber("c", attrs={"delta": 2})], 0, [None])
    a, again, b, c = (it.once(expected_outputs, None).arrays[0].values.base for it in (trials[0].second, *trials))
    assert a is again is b is not c
    assert a.shape == (22,)


def test_cases_differ_by_all_that_the_reference_sees():
    zero, minus_zero = (huber("a", attrs={"delta": delta}) for delta in (0.0, -0.0))
    assert len({likeness(it) for it in (huber("a"), huber("a", dtype="float16"), zero, minus_zero)}) == 4
    assert [likeness(it) for it in (huber("a", ()), huber("a", (0, 2)), huber("a", raises="ValueError"))] == [None] * 3


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ("{name: b, shape: 1, expect: {out: [123]}}", "`expect` disagrees"),
        ("{name: b, shape: 2, inputs: {y: {shape: 3}}}", "refuses huber_loss/b"),
        ("{name: b, shape: 2, inputs: {y: {dtype: float64}}}", "refuses huber_loss/b"),
        ("{name: b, shape: 1, raises: ValueError}", "is valid input"),
    ],
)
def test_a_valid_case_does_not_vouch_for_a_mistake_in_its_like(opconform, tmp_path, case, cause):
    (tmp_path / "s.yaml").write_text(f"op: huber_loss\ncases: [{{name: a, shape: 1}}, {case}]")
    done = opconform("check", "s.yaml")
    assert done.code == 2 and cause in done.stderr


@pytest.mark.parametrize("op", ["huber_loss", "norm", "concat", "isinf"])
def test_an_answer_that_is_cleared_passes_whatever_the_fault(op):
    cases = [replace(it, grad=()) for it in shipped_cases(op) if it.elements <= 300][::7]
    outcomes = set()
    for trial in prepare(cases, 0, [None]):
        for request, clearance in foreseen_calls([trial], None)[:1]:
            for backend in [
                CORRECT,
                *(Planted(name) for name, it in FAULTS.items() if (it.op, it.check) == (op, "output")),
            ]:
                reply = answer(backend, request)
                expected = trial.once(output_call, None)[1]
                wanted = [it.info for it in expected.arrays]
                verdict = unless_well_formed(trial.case, reply, wanted, "") or judge_expected(
                    reply.arrays, expected, ""
                )
                outcomes.add((is_cleared(reply, clearance), verdict.status))
    assert {status for cleared, status in outcomes if cleared} == {"pass"}
    assert (False, "fail") in outcomes
