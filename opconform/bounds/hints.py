"""What a reference can say about its own formula. On ordinary arrays, none of these changes a value."""

from typing import Any

import numpy as np

from opconform.bounds.selection import choose
from opconform.bounds.tracked import Tracked
from opconform.core.dtypes import Array


def plain(x: Any) -> Array:
    """The bare values, to make indices, shapes or masks of. Nothing computed from them is tracked."""
    return x.value if isinstance(x, Tracked) else np.asarray(x)


def constant(x: Any) -> Any:
    """x, with no gradient flowing through it: for a shift that cancels, like the maximum in softmax."""
    return x.detached() if isinstance(x, Tracked) else x


def joined(condition: Any, if_true: Any, if_false: Any) -> Any:
    """np.where for branches that meet with equal slopes, so that the gradient is judged where they meet too."""
    if any(isinstance(x, Tracked) for x in (condition, if_true, if_false)):
        return choose(condition, if_true, if_false, kink=False)
    return np.where(condition, if_true, if_false)


def uncertain(x: Any, *, steps: Any = 0.0, of: Any = None, by: Any = 0.0) -> Any:
    """x, which a correct kernel may have wrong by `steps` more roundings of a number of size `of`, and by `by`.

    For error that the formula does not show, such as that of a coordinate computed from attributes. `of` is x itself
    by default, and an infinite `by` leaves what depends on those elements unjudged.
    """
    if not isinstance(x, Tracked):
        return x
    size = np.where(np.isfinite(x.value), np.abs(plain(x if of is None else of)), 0.0)
    extra = np.nan_to_num(size, posinf=0.0) * steps * x.precision.step + by
    in_range = x.in_range and bool(np.all(extra <= x.precision.huge))
    return Tracked(x.value, x.bound + extra, x.precision, in_range, x.node)


def accumulated(x: Any, terms: int) -> Any:
    """x, which a kernel may load into its accumulator before it adds so many terms, as it does with a bias."""
    if not isinstance(x, Tracked):
        return x
    return uncertain(x, by=np.nan_to_num(np.abs(x.value), posinf=0.0) * (terms * x.precision.accumulator))


def without_derivative(x: Any, where: Any) -> Any:
    """x, whose gradient is not judged at these elements: for a point at which the definition jumps."""
    if not isinstance(x, Tracked) or not np.any(where):
        return x
    return x.detached().derived_from([(x, lambda cotangent: uncertain(cotangent, by=np.where(where, np.inf, 0.0)))])


def uncertain_gradient(x: Any, steps: Any) -> Any:
    """x, whose gradient a correct backward kernel may have wrong by `steps` more roundings."""
    if not isinstance(x, Tracked):
        return x
    return x.detached().derived_from([(x, lambda cotangent: uncertain(cotangent, steps=steps))])


def looked_up(x: Any, index: Any) -> Any:
    """x[index], whose backward kernel may add the cotangents of a repeated index in place, rounding each time."""
    found = x[index]
    if not isinstance(found, Tracked) or not found.node:
        return found
    uses = np.zeros(x.shape)
    np.add.at(uses, index, 1)
    return uncertain_gradient(found, np.maximum(uses[index] - 2, 0) / 2)


def saturating(exponent: Any) -> Any:
    """An exponent that may overflow towards −inf without harm, since its exponential is 0 either way."""
    if not isinstance(exponent, Tracked) or exponent.in_range or exponent.precision.backward:
        return exponent
    return np.maximum(exponent, -exponent.precision.huge / 2)
