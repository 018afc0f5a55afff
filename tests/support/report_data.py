"""Results made by hand, for shapes of run that would take long to produce for real."""

from opconform.core.errors import Location
from opconform.core.report import BackendRecord, Report
from opconform.core.result import FAILING, Evidence, Result


def result(case_id, status="pass", *, backend="mine", check="output", patterns=(), layout=None, **fields):
    if status in FAILING:
        fields.setdefault("evidence", Evidence(kind="values" if status == "fail" else status, patterns=patterns))
    if layout:
        fields["case"] = {"inputs": [{"shape": [4], "layout": layout}]}
    op, dtype = case_id.partition("/")[0], case_id.rpartition("[")[2].rstrip("]").partition(",")[0]
    origin = Location(f"specs/{op}.yaml", 3, 5)
    return Result(id=case_id, op=op, dtype=dtype, backend=backend, check=check, status=status, origin=origin, **fields)


def report_of(results, **fields):
    defaults = {
        "complete": True,
        "exit_code": int(any(result.status in FAILING for result in results)),
        "seed": 0,
        "backends": {result.backend: BackendRecord(name=result.backend) for result in results},
    }
    return Report(**{**defaults, **fields}, results=results)
