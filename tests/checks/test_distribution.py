import math
from dataclasses import replace

import numpy as np
import pytest

from opconform.compare.statistics import dependence, frequencies
from opconform.ops.laws import Normal, Uniform
from opconform_numpy import NumpyBackend
from support.in_process import results_of

PARAMETERS = {"shape": [100], "mean": 1.0, "std": 1.0, "a": -1.0, "b": 3.0, "seed": 5}


class Miscalibrated(NumpyBackend):
    def __init__(self, name, factor):
        super().__init__()
        self.name, self.factor = name, factor

    def forward(self, call):
        return super().forward(replace(call, attrs={**call.attrs, self.name: call.attrs[self.name] * self.factor}))


@pytest.mark.parametrize(("name", "factor"), [("mean", 1.02), ("std", 1.02), ("std", 0.98), ("a", 0.98), ("b", 1.02)])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_a_two_percent_error_in_a_parameter_shows_even_in_a_small_case(name, factor, dtype):
    (result,) = results_of(Miscalibrated(name, factor), "truncated_gaussian_random", dtype, attrs=PARAMETERS)
    assert (result.status, result.evidence.kind) == ("fail", "distribution")


def test_a_pass_states_the_false_alarm_rate_and_keeps_a_histogram():
    (result,) = results_of(NumpyBackend(), "truncated_gaussian_random", attrs=PARAMETERS)
    assert (result.status, result.judged) == ("pass", 100 + 2**20)
    assert "false-alarm rate 1e-09" in result.method
    np.testing.assert_allclose(result.histogram.observed, result.histogram.expected, atol=1e-3)


def test_true_draws_stay_well_within_the_limits():
    law, rng = Normal((), 0, 1), np.random.default_rng(0)
    for count in np.geomspace(2, 50_000, 150).astype(int):
        positions = law.positions([rng.normal(size=count)], rng)
        assert frequencies(law, positions, "float64").ratio < 0.8
        assert dependence(law, positions).ratio < 0.8


def test_a_repeated_stream_is_named_by_its_period():
    deviation = dependence(Uniform((), 0, 1), np.tile(np.random.default_rng(0).random(1000), 2))
    assert deviation.ratio > 1
    assert deviation.finding.startswith("draws 1000 apart")


def test_draws_that_miss_a_quantile_altogether_fail():
    assert math.isfinite(ratio := frequencies(Uniform((), 0, 1), np.linspace(0, 0.9, 5000), "float32").ratio)
    assert ratio > 1
