import math

import pytest

from opconform.core.case import Source
from opconform.ops.draft import InputDraft
from support.faults import CORRECT
from support.in_process import results_of


class LosesInfinity:
    def forward(self, call):
        (out,) = CORRECT.forward(call)
        out[1] = math.nan
        return [out]


@pytest.mark.parametrize(("op", "index_shape"), [("scatter_elements", (4,)), ("scatter_nd", (4, 1))])
def test_a_product_whose_order_decides_on_underflow_is_not_judged(op, index_shape):
    # In order, the first element underflows to 0 and then meets an infinity. The second is infinite in any order.
    inputs = {
        "data": InputDraft(Source("values", (3e-39, 2.0))),
        "indices": InputDraft(Source("values", (0, 0, 0, 1)), index_shape),
        "updates": InputDraft(Source("values", (1e-45, -math.inf, 3e38, math.inf))),
    }
    draft = {"inputs": inputs, "attrs": {"reduction": "mul"}, "grad": False}
    (right,), (wrong,) = results_of(CORRECT, op, **draft), results_of(LosesInfinity(), op, **draft)
    assert (right.status, right.judged, right.unjudged) == ("pass", 1, 1)
    assert wrong.status == "fail"
