"""Rules for comparisons and for what chooses between values. Kinks and ties are settled here.

Where rounding could turn a choice, the bound covers both outcomes. So does a gradient's bound at an exact tie, since
any slope between the two sides is right there.
"""

from functools import partial, reduce
from typing import Any

import numpy as np

from opconform.bounds.steps import unbroadcast
from opconform.bounds.tracked import RULES, Pullback, Tracked, lift, lift_all, rule
from opconform.core.dtypes import Array, Shape


def _too_close(a: Tracked, b: Tracked, *, ties: bool) -> Array:
    errors = [x.error for x in (a, b) if x.error is not None]
    close = (a.value == b.value) & ties
    if errors:
        leeway = sum(errors)
        close = close | ((np.abs(a.value - b.value) <= leeway) & (leeway > 0)) | np.isinf(leeway)
    return np.asarray(close)


def _condition(value: Any, doubt: Array, like: Tracked) -> Any:
    """A plain mask if nothing is in doubt, so that it can index."""
    return Tracked(value, doubt.astype(np.float64), like.precision, True) if doubt.any() else value


def _compare(function: np.ufunc, left: Any, right: Any) -> Any:
    a, b = lift_all(left, right)
    return _condition(function(a.value, b.value), _too_close(a, b, ties=bool(a.node or b.node)), a)


def _logical(function: np.ufunc, *conditions: Any) -> Any:
    operands = lift_all(*conditions)
    value = function(*(x.value != 0 for x in operands))
    doubts = [x.bound > 0 for x in operands]
    doubt = reduce(np.logical_or, doubts)
    if function in (np.logical_and, np.logical_or):
        for x, unsure in zip(operands, doubts, strict=True):
            doubt = doubt & (unsure | ((x.value != 0) == (function is np.logical_and)))
    return _condition(value, np.broadcast_to(doubt, np.shape(value)), operands[0])


for _function in (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal):
    RULES[_function.__name__] = partial(_compare, _function)
for _name in ("and", "or", "xor", "not"):
    _rule = partial(_logical, getattr(np, f"logical_{_name}"))
    RULES[f"logical_{_name}"] = RULES["invert" if _name == "not" else f"bitwise_{_name}"] = _rule


def gate(cotangent: Tracked, taken: Any, doubt: Any, shape: Shape) -> Tracked:
    """The cotangent where an operand was taken, 0 where it was not, and anything between where that is in doubt."""
    value = np.where(taken, cotangent.value, 0.0)
    error = None if cotangent.error is None else np.where(taken, cotangent.error, 0.0)
    if np.any(doubt):
        value = np.where(doubt, cotangent.value / 2, value)
        # The range must still reach both ends once the result has been rounded.
        reach = np.abs(value) * (1 + 2 * cotangent.precision.step)
        error = np.where(doubt, reach + cotangent.bound, 0.0 if error is None else error)
    return unbroadcast(Tracked(value, error, cotangent.precision, cotangent.in_range), shape)


def _gates(a: Tracked, b: Tracked, first_taken: Any, doubt: Any) -> list[tuple[Tracked, Pullback]]:
    return [
        (a, partial(gate, taken=first_taken, doubt=doubt, shape=a.shape)),
        (b, partial(gate, taken=np.logical_not(first_taken), doubt=doubt, shape=b.shape)),
    ]


@rule("where")
def choose(condition: Any, if_true: Any, if_false: Any, *, kink: bool = True) -> Tracked:
    precision = next(x.precision for x in (condition, if_true, if_false) if isinstance(x, Tracked))
    a, b = lift(if_true, precision), lift(if_false, precision)
    taken = condition.value != 0 if isinstance(condition, Tracked) else np.asarray(condition, bool)
    value = np.where(taken, a.value, b.value)
    error = None if a.error is None and b.error is None else np.where(taken, a.bound, b.bound)
    doubt: Any = False
    if isinstance(condition, Tracked):
        doubt = condition.bound > 0
        either = np.where(a.value == b.value, 0.0, np.abs(a.value - b.value)) + np.maximum(a.bound, b.bound)
        error = np.where(doubt, np.where(np.isnan(either), np.inf, either), 0.0 if error is None else error)
    return Tracked(value, error, precision, a.in_range and b.in_range).derived_from(_gates(a, b, taken, doubt & kink))


def shortfall(candidate: Tracked, winner: Array) -> Array:
    """How far a candidate's error reaches past the winning value; negative where it cannot have won."""
    distance = np.where(candidate.value == winner, 0.0, np.abs(candidate.value - winner))
    return np.where(np.isinf(candidate.bound), np.inf, candidate.bound - distance)


def _extreme(function: np.ufunc, left: Any, right: Any) -> Tracked:
    a, b = lift_all(left, right)
    value = function(a.value, b.value)
    error = None
    if a.error is not None or b.error is not None:
        error = np.fmax(np.fmax(shortfall(a, value), shortfall(b, value)), 0.0)
    result = Tracked(value, error, a.precision, a.in_range and b.in_range)
    if a.node or b.node:
        result.derived_from(_gates(a, b, a.value == value, _too_close(a, b, ties=True)))
    return result


RULES.update({f.__name__: partial(_extreme, f) for f in (np.maximum, np.minimum, np.fmax, np.fmin)})


@rule("clip")
def _clip(x: Any, low: Any = None, high: Any = None) -> Any:
    raised = x if low is None else np.maximum(x, low)
    return raised if high is None else np.minimum(raised, high)


@rule("absolute", "fabs")
def _absolute(x: Tracked) -> Tracked:
    values, bound = x.value, x.error

    def pullback(cotangent: Tracked) -> Tracked:
        doubt = np.abs(values) <= (0 if bound is None else bound)
        error = np.where(doubt, np.abs(cotangent.value), 0.0) + cotangent.bound
        return Tracked(
            cotangent.value * np.where(doubt, 0.0, np.sign(values)),
            error,
            x.precision,
            cotangent.in_range and x.in_range,
        )

    return Tracked(np.abs(values), bound, x.precision, x.in_range).derived_from([(x, pullback)])


@rule("copysign")
def _copysign(size: Any, sign: Any) -> Tracked:
    a, b = lift_all(size, sign)
    negative = _condition(np.signbit(b.value), (b.bound > 0) & (b.bound >= np.abs(b.value)), b)
    return choose(negative, -np.abs(a), np.abs(a))


def _on_values(function: Any, x: Tracked, *arguments: Any, **options: Any) -> Any:
    return function(x.value, *arguments, **options)


# These give masks, positions or facts about the shape, none of which carries an error.
_QUERIES = ("isnan", "isinf", "isfinite", "isposinf", "isneginf", "signbit", "shape", "ndim", "size")
_SEARCHES = ("argmax", "argmin", "argsort", "nonzero", "any", "all")
RULES.update({name: partial(_on_values, getattr(np, name)) for name in _QUERIES + _SEARCHES})
