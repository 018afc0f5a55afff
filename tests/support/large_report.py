"""A made-up run of the size of a large suite, with ids, ratios and evidence as varied as a real one's."""

import random

from opconform.core.dtypes import NUMBERS
from opconform.core.result import ErrorMap, Evidence, Mismatch
from support.report_data import report_of, result

BACKENDS = ("numpy", "ort", "native")
OPERATORS = 160


def large_report(count, failing_share):
    rng = random.Random(0)
    results = []
    for case in range(-(-count // len(BACKENDS))):
        shape = (rng.randint(1, 99), rng.randint(1, 999))
        op = f"operator_{case * len(BACKENDS) * OPERATORS // count}"
        case_id = f"{op}/edge.sweep-{case % 211}[{rng.choice(NUMBERS)},{shape[0]}x{shape[1]},axis={case % 5 - 2}]"
        for backend in BACKENDS:
            fields = _failure(rng, shape) if rng.random() < failing_share else {"worst_ratio": rng.random() ** 4}
            results.append(result(case_id, backend=backend, judged=shape[0] * shape[1], method="reference", **fields))
    return report_of(results[:count])


def _failure(rng, shape):
    worst = tuple(
        Mismatch(tuple(map(rng.randrange, shape)), rng.random(), rng.random(), 1e-7, 1 + 1e6 * rng.random())
        for _ in range(3)
    )
    wrong = rng.randint(1, shape[0] * shape[1])
    grid = ErrorMap(4, 8, tuple(rng.choices(range(50), k=32)))
    first = worst[0]
    return {
        "status": "fail",
        "message": f"{wrong} elements outside the allowance, worst at {list(first.index)}: got {first.got:.6g}, "
        f"expected {first.expected:.6g} ({first.ratio:.3g} × allowed)",
        "worst_ratio": first.ratio,
        "evidence": Evidence(kind="values", tensor="out", shape=shape, wrong=wrong, worst=worst, map=grid),
    }
