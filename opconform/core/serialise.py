"""Cases and results as strict JSON values, in which NaN and the infinities are strings."""

import math
from typing import Any

import msgspec

from opconform.core.case import Case
from opconform.core.result import Result

_NON_FINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}

# The fields of a result that can hold a float.
_NUMERIC_FIELDS = ("worst_ratio", "evidence", "histogram")


def spell_non_finite(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if isinstance(value, dict):
        return {key: spell_non_finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [spell_non_finite(item) for item in value]
    return value


def read_non_finite(value: Any) -> Any:
    if isinstance(value, str):
        return _NON_FINITE.get(value, value)
    if isinstance(value, dict):
        return {key: read_non_finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [read_non_finite(item) for item in value]
    return value


def case_to_json(case: Case) -> dict[str, Any]:
    document: dict[str, Any] = spell_non_finite(msgspec.to_builtins(case))
    return document


def case_from_json(document: dict[str, Any]) -> Case:
    """Raises msgspec.ValidationError if it is no case."""
    fields = {key: read_non_finite(document[key]) for key in ("attrs", "expect", "tolerance") if key in document}
    inputs = [_read_input(spec) for spec in document.get("inputs") or ()]
    return msgspec.convert({**document, **fields, "inputs": inputs}, Case)


def _read_input(spec: Any) -> Any:
    if not isinstance(spec, dict):
        return spec
    return {key: value if key == "name" else read_non_finite(value) for key, value in spec.items()}


def result_to_json(result: Result) -> dict[str, Any]:
    document: dict[str, Any] = msgspec.to_builtins(result)
    for key in _NUMERIC_FIELDS:
        if document[key] is not None:
            document[key] = spell_non_finite(document[key])
    return document


def result_from_json(document: dict[str, Any]) -> Result:
    """Raises msgspec.ValidationError if it is no result."""
    fields = {key: read_non_finite(document[key]) for key in ("worst_ratio", "histogram") if document.get(key)}
    evidence = document.get("evidence")
    if isinstance(evidence, dict) and "worst" in evidence:
        fields["evidence"] = {**evidence, "worst": read_non_finite(evidence["worst"])}
    return msgspec.convert({**document, **fields}, Result)
