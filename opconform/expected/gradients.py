"""Computes expected gradients and their allowances by the chain rule through the reference."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opconform.bounds import Precision, Tracked, Untraceable, gradients, plain
from opconform.core.dtypes import Array, float_format, widen
from opconform.core.numerics import Numerics
from opconform.expected.blocks import in_blocks
from opconform.expected.confirmation import differences_agree
from opconform.expected.cotangents import cotangents_of
from opconform.expected.drawn_case import Cut, DrawnCase
from opconform.expected.expectation import Expectation, Expected, allowance_from_bound
from opconform.expected.tracing import formulas, traced, widest
from opconform.ops.evaluate import silent_masks
from opconform.spec.draw import generator

CONFIRMED = "chain rule through the reference, confirmed by central differences"
UNCONFIRMED = "chain rule through the reference, at values too extreme for central differences"

# A backward kernel may start from outputs that it stored, and those may have been subnormal.
_SUBNORMAL_STEPS = 4


def chain_rule_gradients(drawn: DrawnCase, numerics: Numerics) -> Expected | None:
    """The gradient of each differentiated input, or None if the reference cannot be traced or differences disagree."""
    names = list(dict.fromkeys(name for names in drawn.case.grad for name in names))
    tolerance = drawn.case.tolerance.get("gradient")
    chain_rule = _ChainRule(drawn, [drawn.names.index(name) for name in names], numerics)
    try:
        parts = in_blocks(drawn, chain_rule.of_block)
    except Untraceable:
        return None
    rows = zip(names, parts[::2], parts[1::2], strict=True)
    arrays = [Expectation(name, drawn.setting.dtypes[name], values, allowance) for name, values, allowance in rows]
    method = CONFIRMED if chain_rule.confirmed else UNCONFIRMED
    if tolerance:
        arrays = [it.with_tolerance(tolerance, it.allowance) for it in arrays]
        return Expected(arrays, f"{method}; the spec's tolerance", by_tolerance=True)
    return Expected(arrays, method)


class _ChainRule:
    def __init__(self, drawn: DrawnCase, wrt: Sequence[int], numerics: Numerics) -> None:
        self.drawn = drawn
        self.wrt = wrt
        self.cotangents = cotangents_of(drawn, numerics)
        self.precision: Precision = drawn.precision(numerics).for_gradients()
        self.rng = generator(drawn.case, drawn.seed, "directions")
        self.confirmed = True

    def of_block(self, cut: Cut) -> list[Array | None]:
        """The values and the allowances of each gradient, in turn."""
        drawn = self.drawn
        arguments = drawn.arguments(cut)
        reference, *others = formulas(drawn)
        inputs, outputs = traced(drawn, reference, arguments, self.precision, self.wrt)
        weights = self._weights(cut, arguments, outputs)
        found = gradients(outputs, weights, [inputs[place] for place in self.wrt])
        undefined = self._beside_non_finite(arguments, inputs)
        bounds = [np.where(np.isfinite(it.value) & ~undefined, it.bound, np.inf) for it in found]
        derived = {place: (it.value, bound) for place, it, bound in zip(self.wrt, found, bounds, strict=True)}
        agreement = differences_agree(drawn, arguments, list(zip(outputs, weights, strict=True)), derived, self.rng)
        if agreement is False:
            raise Untraceable("central differences disagree with the chain rule")
        self.confirmed &= agreement is True

        if "gradient" in drawn.case.tolerance:
            kinks = self._by(reference, arguments, weights, self.precision.without_rounding())
            allowances = [np.where(np.isinf(bound), np.inf, it.bound) for bound, it in zip(bounds, kinks, strict=True)]
        else:
            for formula in others:
                alternatives = self._by(formula, arguments, weights, self.precision)
                bounds = [widest(bound, it.bound) for bound, it in zip(bounds, alternatives, strict=True)]
            allowances = [self._allowance(*row) for row in zip(self.wrt, found, bounds, strict=True)]
        return [part for it, allowance in zip(found, allowances, strict=True) for part in (it.value, allowance)]

    def _by(
        self, formula: Any, arguments: Sequence[Any], weights: Sequence[Array | None], precision: Precision
    ) -> list[Tracked]:
        inputs, outputs = traced(self.drawn, formula, arguments, precision, self.wrt)
        return gradients(outputs, weights[: len(outputs)], [inputs[place] for place in self.wrt])

    def _allowance(self, place: int, gradient: Tracked, bound: Array) -> Array:
        dtype = self.drawn.setting.dtypes[self.drawn.names[place]]
        allowance = allowance_from_bound(gradient.value, bound, dtype, self.precision)
        return np.asarray(allowance + _SUBNORMAL_STEPS * float_format(dtype).smallest_subnormal)

    def _weights(self, cut: Cut, arguments: Sequence[Any], outputs: Sequence[Any]) -> list[Array | None]:
        """The cotangents, with NaN where an output has no derivative to speak of, to spread to all that it reaches."""
        drawn = self.drawn
        masks = silent_masks(drawn.operator, arguments, drawn.setting, len(outputs))
        weights: list[Array | None] = []
        for cotangent, output, dtype, mask in zip(self.cotangents, outputs, drawn.output_dtypes, masks, strict=True):
            if cotangent is None:
                weights.append(None)
            else:
                defined = np.abs(plain(output)) <= float_format(dtype).largest
                if mask is not None:
                    defined = defined & np.logical_not(mask)
                weights.append(np.where(defined, widen(cut(cotangent)), np.nan))
        return weights

    def _beside_non_finite(self, arguments: Sequence[Any], inputs: Sequence[Any]) -> Array:
        """Where a NaN or an infinity among the inputs may reach a gradient, if only as 0 × infinity."""
        floats = [x for x, it in zip(arguments, inputs, strict=True) if isinstance(it, Tracked)]
        if all(it.in_range for it in inputs if isinstance(it, Tracked)):
            return np.asarray(False)
        coupled_axes = self.drawn.operator.family.coupled_axes
        if coupled_axes is None or len({x.shape for x in floats}) > 1:
            return np.asarray(not all(np.isfinite(x).all() for x in floats))
        axes = tuple(coupled_axes(self.drawn.case.attrs, floats[0].ndim))
        return np.asarray(np.any(~np.isfinite(floats).all(axis=0), axis=axes, keepdims=True))
