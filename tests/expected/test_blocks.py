"""A case that is computed in blocks expects what it would as a whole."""

import numpy as np
import pytest

from opconform.core.case import Source
from opconform.core.numerics import Numerics
from opconform.expected import cost
from opconform.expected.drawn_case import DrawnCase
from opconform.expected.gradients import chain_rule_gradients
from opconform.expected.outputs import expected_outputs
from opconform.ops.draft import Draft, InputDraft
from opconform.ops.registry import get_operator
from opconform.spec.resolve import resolve


def shaped(**shapes):
    return {name: InputDraft(shape=shape) for name, shape in shapes.items()}


GROUPED = shaped(q=(2, 4, 300, 8), k=(2, 2, 310, 8), v=(2, 2, 310, 4))
CASES = {
    "causal with a cache": (
        "attention",
        {"is_causal": 1, "left_window_size": 70},
        GROUPED | shaped(past_key=(2, 2, 9, 8), past_value=(2, 2, 9, 4)),
        4,
    ),
    "padded": (
        "attention",
        {"is_causal": 1},
        GROUPED | {"nonpad_kv_seqlen": InputDraft(Source("values", (310, 305)), (2,))},
        1,
    ),
    "a mask for each head": ("attention", {}, GROUPED | shaped(attn_mask=(4, 300, 310)), 1),
    "packed, with a mask for each sample": (
        "attention",
        {"q_num_heads": 2, "kv_num_heads": 1},
        shaped(q=(2, 300, 16), k=(2, 310, 8), v=(2, 310, 8), attn_mask=(2, 1, 1, 310)),
        1,
    ),
    "rows": ("layer_normalization", {}, shaped(x=(3, 50, 1000), scale=(1000,), b=(50, 1000)), 3),
    "instances": ("group_normalization", {"num_groups": 2}, shaped(x=(5, 4, 9000)), 1),
    "an axis that is dropped": ("reduce_l2", {"axes": [0], "keepdims": 0}, shaped(data=(9, 9000)), 1),
}


def expectations(case):
    drawn = DrawnCase(case, 0)
    return [it for work in (expected_outputs, chain_rule_gradients) for it in drawn.cached(work, Numerics()).arrays]


@pytest.mark.parametrize("name", CASES)
def test_blocks_give_the_same_values_and_much_the_same_allowances(name, monkeypatch):
    op, attrs, inputs, outputs = CASES[name]
    case = resolve(get_operator(op), Draft("test", None, attrs, inputs, outputs=outputs, grad=True), "float32")
    assert any(
        piece < split.length for split, piece in cost.block_lengths(get_operator(op), DrawnCase(case, 0).setting)
    )
    in_blocks = expectations(case)
    monkeypatch.setattr(cost, "_BLOCK_ELEMENTS", 2**40)
    for part, whole in zip(in_blocks, expectations(case), strict=True):
        np.testing.assert_allclose(part.values, whole.values, rtol=1e-9, atol=1e-12)
        assert 0.7 < np.median(part.allowance / whole.allowance) < 2


def test_the_cost_counts_what_the_inputs_do_not_show():
    def case(op, **shapes):
        return resolve(get_operator(op), Draft("test", inputs=shaped(**shapes)), "float32")

    long = case("attention", q=(1, 1, 16384, 8), k=(1, 1, 16384, 8), v=(1, 1, 16384, 8))
    wide = case("conv", x=(1, 1, 1024, 1024), w=(1, 1, 63, 63))
    assert cost.work_of(long) > 16384**2 * 16 and cost.work_of(wide) > 962**2 * 63**2
    assert max(map(cost.memory_of, (long, wide))) < 2**30 < cost.memory_of(case("add", a=(65536, 1), b=(1, 65536)))
