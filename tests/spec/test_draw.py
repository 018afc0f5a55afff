import numpy as np
import pytest

from opconform.core import dtypes
from opconform.spec.draw import draw_inputs, draw_other_inputs


@pytest.fixture
def drawn(one):
    def draw(source, dtype="float64"):
        case = one(f"dtype: {dtype}, attrs: {{axis: 0}}, inputs: {{x: {{shape: 4000, {source}}}}}", "concat")
        (array,) = draw_inputs(case, 0)
        assert (array.shape, array.dtype.name) == ((4000,), dtype)
        return dtypes.widen(array)

    return draw


def test_data_depends_on_the_id_and_the_seed_alone(one):
    def data(keys, seed=0):
        return draw_inputs(one(keys), seed)[0].tolist()

    assert data("name: a") == data("name: a, tags: [t], layout: strided, grad: false")
    assert data("name: b") != data("name: a") != data("name: a", seed=1)


def test_uniform_and_normal(drawn):
    counts, _ = np.histogram(drawn("uniform: [2, 6]"), 4, (2, 6))
    assert counts.sum() == 4000
    assert counts == pytest.approx(1000, abs=120)
    normal = drawn("normal: [5, 3]")
    assert (normal.mean(), normal.std()) == pytest.approx((5, 3), abs=0.2)


def test_integers_include_both_ends_and_keep_every_digit(drawn):
    assert set(drawn("integers: [-1, 1]", "int8").tolist()) == {-1, 0, 1}
    assert set(drawn(f"integers: [{2**64 - 2}, {2**64 - 1}]", "uint64").tolist()) == {2**64 - 2, 2**64 - 1}
    assert set(drawn(f"choice: [1.0, {2**63 - 1}]", "int64").tolist()) == {1, 2**63 - 1}


def test_magnitudes(drawn):
    values = drawn("magnitudes: [1e-8, 1e8]")
    assert np.histogram(np.log10(abs(values)), 4, (-8, 8))[0] == pytest.approx(1000, abs=120)
    assert (values < 0).sum() == pytest.approx(2000, abs=150)
    assert drawn("magnitudes: [1, 2, -1]").max() <= -1


def test_draws_stay_within_the_dtype(drawn):
    assert abs(drawn("normal: [0, 1e6]", "float16")).max() == 65504
    assert np.isfinite(drawn("uniform: [-1.7e308, 1.7e308]")).all()
    assert drawn(f"uniform: [{2**63 - 9}, {2**63 - 1}]", "int64").min() > 2**62


def test_other_inputs_differ_where_the_case_leaves_room(one):
    random, fixed = one("shape: 9", "isnan"), one("shape: 9, inputs: {x: {fill: 1}}", "isnan")
    first = draw_inputs(random, 0)
    assert (draw_other_inputs(random, 0, first)[0] != first[0]).all()
    assert draw_other_inputs(fixed, 0, draw_inputs(fixed, 0)) is None
