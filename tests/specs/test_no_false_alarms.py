import pytest

from opconform.checks import run_case
from opconform.core.result import FAILING
from support.in_process import Local, shipped_cases
from support.other_rounding import VARIANTS, OtherRounding


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize("op", ["huber_loss", "norm"])
def test_correct_kernels_that_round_differently_pass(op, seed):
    options = {variant: dict(option.split("=") for option in variant.split(",")) for variant in VARIANTS}
    handles = [Local(OtherRounding(**options[variant]), variant) for variant in VARIANTS]
    cases = [case for case in shipped_cases(op) if seed == 0 or case.elements < 20_000]
    results = [result for case in cases for result in run_case(case, seed, handles)]
    assert [(it.id, it.backend, it.message) for it in results if it.status in FAILING] == []
    assert {it.check for it in results if it.status == "pass"} == {"output", "gradient", "rejection"}
