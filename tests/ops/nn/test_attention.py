from math import inf, log, nan

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose

from opconform.expected.drawn_case import InvalidCase
from support.nn_cases import expectations, judged, unjudged


def column(*values):
    return np.reshape(values, (1, 1, -1, 1))


def evenly(queries, *values):
    """All scores are equal, so each output is the mean of the values that its query sees."""
    return {"q": column(*[0] * queries), "k": column(*[0] * len(values)), "v": column(*values)}


def test_attention_agrees_with_mpmath():
    rng = np.random.default_rng(0)
    q, k, v, mask = (rng.normal(size=shape) for shape in ((1, 1, 12), (1, 3, 6), (1, 3, 2), (1, 3)))
    got = judged("attention", {"q": q, "k": k, "v": v, "attn_mask": mask}, q_num_heads=4, kv_num_heads=2, softcap=2)
    for head, query in enumerate(q.reshape(4, 3)):
        scores = [mpmath.fdot(query, key) / mpmath.sqrt(3) for key in k.reshape(3, 2, 3)[:, head // 2]]
        powers = [mpmath.exp(2 * mpmath.tanh(score / 2) + bias) for score, bias in zip(scores, mask[0], strict=True)]
        right = mpmath.fdot(powers, v[0, :, head // 2]) / mpmath.fsum(powers)
        assert got[0, 0, head] == pytest.approx(float(right), abs=1e-14)


@pytest.mark.parametrize(
    ("inputs", "attrs", "right"),
    [
        (evenly(2, 2, 4, 9), {"is_causal": 1}, [2, 3]),
        ({**evenly(1, 2, 7), "past_key": column(0), "past_value": column(0)}, {"is_causal": 1}, [1]),
        ({**evenly(3, 2, 4, 9), "nonpad_kv_seqlen": [2]}, {"is_causal": 1}, [0, 2, 3]),
        (evenly(3, 2, 4, 9), {"left_window_size": 0, "right_window_size": 1}, [3, 6.5, 9]),
        ({**evenly(2, 2, 4, 9), "attn_mask": [[False, True], [False, False]]}, {}, [4, 0]),
        ({**evenly(2, 2, 6), "attn_mask": [[0, log(3)], [-inf, -inf]]}, {}, [5, 0]),
    ],
)
def test_what_a_query_sees(inputs, attrs, right):
    assert_allclose(judged("attention", inputs, **attrs).ravel(), right, rtol=1e-15)


def test_a_hidden_score_is_minus_infinity():
    got = judged("attention", evenly(1, 2, 6), place=3, is_causal=1, qk_matmul_output_mode=2)
    assert got.ravel().tolist() == [0, -inf]


def test_a_nan_is_judged_only_where_it_is_seen():
    assert unjudged("attention", evenly(2, 1, nan), is_causal=1) == [True, False]


def test_float64_is_granted_a_float32_root_of_the_scale_only_if_that_rounds():
    inputs = {"q": column(1), "k": column(1, -1), "v": column(1, 2)}
    (exact,), (rounded,) = (expectations("attention", inputs, scale=scale) for scale in (0.25, 0.5))
    assert exact.allowance.max() < 1e-13 < rounded.allowance.max() < 1e-6


@pytest.mark.parametrize(("interleaved", "right"), [(0, [-3, 2, 1, 4, 5, 6]), (1, [-2, 1, 3, 4, 5, 6])])
def test_rotary_embedding_turns_one_pair_by_a_right_angle(interleaved, right):
    inputs = {
        "x": [[[1, 2, 3, 4, 5, 6]]],
        "cos_cache": [[1, 1], [0, 1]],
        "sin_cache": [[0, 0], [1, 0]],
        "position_ids": [[1]],
    }
    got = judged("rotary_embedding", inputs, "float32", num_heads=1, rotary_embedding_dim=4, interleaved=interleaved)
    assert got.ravel().tolist() == right


@pytest.mark.parametrize(
    ("op", "inputs", "cause"),
    [
        ("attention", dict.fromkeys("qkv", np.ones((1, 2, 4))), "does not fit q_num_heads=None"),
        ("attention", {**evenly(1, 1), "past_key": column(0)}, "come together"),
        ("attention", {**evenly(1, 1), "attn_mask": [[0, 0]]}, "cannot be broadcast"),
        ("rotary_embedding", {"x": np.ones((1, 1, 1, 3)), "cos_cache": [[[1]]], "sin_cache": [[[0]]]}, "must be even"),
        (
            "rotary_embedding",
            {"x": np.ones((1, 1, 1, 2)), "cos_cache": [[1]], "sin_cache": [[0]], "position_ids": [[-1]]},
            "position_ids must lie in",
        ),
    ],
)
def test_a_refusal_names_the_cause(op, inputs, cause):
    with pytest.raises(InvalidCase, match=cause):
        expectations(op, inputs, "float32")
