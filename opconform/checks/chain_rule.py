"""Every element of a gradient, with its allowance, at any size: by the chain rule through the reference."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opconform.bounds import Precision, Tracked, Untraceable, gradients, plain
from opconform.checks.blocks import in_blocks
from opconform.checks.confirmation import differences_agree
from opconform.checks.cotangents import cotangents_of
from opconform.checks.expectation import Expectation, Expected, allowance_from_bound
from opconform.checks.tracing import formulas, traced, widest
from opconform.checks.trial import Cut, Trial
from opconform.core.dtypes import FORMATS, Array, widen
from opconform.ops.evaluate import silent_masks
from opconform.spec.draw import generator

CONFIRMED = "chain rule through the reference, confirmed by central differences"
UNCONFIRMED = "chain rule through the reference, at values too extreme for central differences"

# A backward kernel may start from outputs that it stored, and those may have been subnormal.
_SUBNORMAL_STEPS = 4


def chain_rule_gradients(trial: Trial, reduced: str | None) -> Expected | None:
    """For each input that the case differentiates. None if the reference cannot be traced, or differences disagree."""
    names = list(dict.fromkeys(name for names in trial.case.grad for name in names))
    tolerance = trial.case.tolerance.get("gradient")
    derivation = _Derivation(trial, [trial.names.index(name) for name in names], reduced)
    try:
        parts = in_blocks(trial, derivation.of_block)
    except Untraceable:
        return None
    rows = zip(names, parts[::2], parts[1::2], strict=True)
    arrays = [Expectation(name, trial.setting.dtypes[name], values, allowance) for name, values, allowance in rows]
    method = CONFIRMED if derivation.confirmed else UNCONFIRMED
    if tolerance:
        arrays = [it.with_tolerance(tolerance, it.allowance) for it in arrays]
        return Expected(arrays, f"{method}; the spec's tolerance", by_tolerance=True)
    return Expected(arrays, method)


class _Derivation:
    def __init__(self, trial: Trial, wrt: Sequence[int], reduced: str | None) -> None:
        self.trial = trial
        self.wrt = wrt
        self.cotangents = cotangents_of(trial, reduced)
        self.precision: Precision = trial.precision(reduced).for_gradients()
        self.rng = generator(trial.case, trial.seed, "directions")
        self.confirmed = True

    def of_block(self, cut: Cut) -> list[Array | None]:
        """The values and the allowances of each gradient, in turn."""
        trial = self.trial
        arguments = trial.arguments(cut)
        reference, *others = formulas(trial)
        inputs, outputs = traced(trial, reference, arguments, self.precision, self.wrt)
        weights = self._weights(cut, arguments, outputs)
        found = gradients(outputs, weights, [inputs[place] for place in self.wrt])
        undefined = self._beside_non_finite(arguments, inputs)
        bounds = [np.where(np.isfinite(it.value) & ~undefined, it.bound, np.inf) for it in found]
        derived = {place: (it.value, bound) for place, it, bound in zip(self.wrt, found, bounds, strict=True)}
        agreement = differences_agree(trial, arguments, list(zip(outputs, weights, strict=True)), derived, self.rng)
        if agreement is False:
            raise Untraceable("central differences disagree with the chain rule")
        self.confirmed &= agreement is True

        if "gradient" in trial.case.tolerance:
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
        inputs, outputs = traced(self.trial, formula, arguments, precision, self.wrt)
        return gradients(outputs, weights[: len(outputs)], [inputs[place] for place in self.wrt])

    def _allowance(self, place: int, gradient: Tracked, bound: Array) -> Array:
        dtype = self.trial.setting.dtypes[self.trial.names[place]]
        allowance = allowance_from_bound(gradient.value, bound, dtype, self.precision)
        return np.asarray(allowance + _SUBNORMAL_STEPS * FORMATS[dtype].smallest_subnormal)

    def _weights(self, cut: Cut, arguments: Sequence[Any], outputs: Sequence[Any]) -> list[Array | None]:
        """The cotangents, with NaN where an output has no derivative to speak of, to spread to all that it reaches."""
        trial = self.trial
        masks = silent_masks(trial.operator, arguments, trial.setting, len(outputs))
        weights: list[Array | None] = []
        for cotangent, output, dtype, mask in zip(self.cotangents, outputs, trial.output_dtypes, masks, strict=True):
            if cotangent is None:
                weights.append(None)
            else:
                defined = np.abs(plain(output)) <= FORMATS[dtype].largest
                if mask is not None:
                    defined = defined & np.logical_not(mask)
                weights.append(np.where(defined, widen(cut(cotangent)), np.nan))
        return weights

    def _beside_non_finite(self, arguments: Sequence[Any], inputs: Sequence[Any]) -> Array:
        """Where a NaN or an infinity among the inputs may reach a gradient, if only as 0 × infinity."""
        floats = [x for x, it in zip(arguments, inputs, strict=True) if isinstance(it, Tracked)]
        if all(it.tame for it in inputs if isinstance(it, Tracked)):
            return np.asarray(False)
        coupled_axes = self.trial.operator.family.coupled_axes
        if coupled_axes is None or len({x.shape for x in floats}) > 1:
            return np.asarray(not all(np.isfinite(x).all() for x in floats))
        axes = tuple(coupled_axes(self.trial.case.attrs, floats[0].ndim))
        return np.asarray(np.any(~np.isfinite(floats).all(axis=0), axis=axes, keepdims=True))
