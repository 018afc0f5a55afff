"""Rules for comparisons and for what chooses between values. Kinks and ties are settled here.

Where rounding could turn a choice, the bound covers both outcomes. So does a gradient's bound at an exact tie, since
any slope between the two sides is right there.
"""

from functools import partial, reduce
from typing import Any

import numpy as np

from opconform.bounds.coherence import added
from opconform.bounds.precision import BOUNDED
from opconform.bounds.steps import unbroadcast
from opconform.bounds.tracked import RULES, Pullback, Tracked, lift, lift_all, rule
from opconform.core.dtypes import Array, Shape


def _too_close(a: Tracked, b: Tracked, *, ties: bool) -> Array:
    errors = [x.bound for x in (a, b) if x.error is not None]
    close = (a.value == b.value) & ties
    if errors:
        leeway = sum(errors)
        close = close | ((np.abs(a.value - b.value) <= leeway) & (leeway > 0)) | np.isinf(leeway)
    return np.asarray(close)


def _condition(value: Any, doubt: Array, like: Tracked) -> Any:
    """A plain mask if nothing is in doubt, so that it can index."""
    return Tracked(value, doubt.astype(np.float64), like.precision, True, BOUNDED) if doubt.any() else value


def _compare(function: np.ufunc, left: Any, right: Any) -> Any:
    a, b = lift_all(left, right)
    return _condition(function(a.value, b.value), _too_close(a, b, ties=bool(a.node or b.node)), a)


def _logical(function: np.ufunc, *conditions: Any) -> Any:
    operands = lift_all(*conditions)
    value = function(*(x.value != 0 for x in operands))
    doubts = [x.errors > 0 for x in operands]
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
    if not np.any(doubt):
        return unbroadcast(cotangent.like(value, error), shape)
    value = np.where(doubt, cotangent.value / 2, value)
    # The range must still reach both ends once the result has been rounded.
    reach = np.where(doubt, np.abs(value) * (1 + 2 * cotangent.precision.step), 0.0)
    return unbroadcast(_doubted(cotangent.like(value, np.where(taken | doubt, cotangent.errors, 0.0)), reach), shape)


def _doubted(x: Tracked, jump: Array) -> Tracked:
    """x, which may also be off by a jump. A kernel may well take the same side everywhere."""
    x.error, x.coherence = added([(x.errors, x.coherence), (x.precision.within(jump), BOUNDED)], x.precision)
    return x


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
    error = None if a.error is None and b.error is None else np.where(taken, a.errors, b.errors)
    result = Tracked(value, error, precision, a.in_range and b.in_range, _coherence_of_either(a, b))
    doubt: Any = False
    if isinstance(condition, Tracked):
        doubt = condition.errors > 0
        jump = np.where(doubt & (a.value != b.value), np.abs(a.value - b.value), 0.0)
        result.error = np.where(doubt, np.maximum(a.errors, b.errors), result.errors)
        result = _doubted(result, np.where(np.isnan(jump), np.inf, jump))
    return result.derived_from(_gates(a, b, taken, doubt & kink))


def _coherence_of_either(a: Tracked, b: Tracked) -> float:
    return max((x.coherence for x in (a, b) if x.error is not None), default=0.0)


def shortfall(candidate: Tracked, winner: Array) -> Array:
    """How far a candidate's error reaches past the winning value; negative where it cannot have won."""
    distance = np.where(candidate.value == winner, 0.0, np.abs(candidate.value - winner))
    bound = candidate.bound
    return np.where(np.isinf(bound), np.inf, bound - distance)


def _extreme(function: np.ufunc, left: Any, right: Any) -> Tracked:
    a, b = lift_all(left, right)
    value = function(a.value, b.value)
    error = None
    if a.error is not None or b.error is not None:
        error = a.precision.reaching(np.fmax(np.fmax(shortfall(a, value), shortfall(b, value)), 0.0))
    result = Tracked(value, error, a.precision, a.in_range and b.in_range, _coherence_of_either(a, b))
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
    known = x.detached()

    def pullback(cotangent: Tracked) -> Tracked:
        doubt = np.abs(known.value) <= known.bound
        signed = cotangent.like(cotangent.value * np.where(doubt, 0.0, np.sign(known.value)), cotangent.error)
        signed.in_range &= known.in_range
        return _doubted(signed, np.where(doubt, np.abs(cotangent.value), 0.0))

    return x.like(np.abs(x.value), x.error).derived_from([(x, pullback)])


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
