"""The truncated normal sampler, as Paddle defines it."""

from collections.abc import Sequence

from opconform.ops.decorator import operator
from opconform.ops.definition import Setting
from opconform.ops.families.random.sampling import SAMPLING
from opconform.ops.laws import Law, Normal
from opconform.ops.validation import check_lengths


def _has_room(setting: Setting) -> None:
    attrs = setting.attrs
    if not attrs["std"] > 0:
        raise ValueError(f"std must be above 0, not {attrs['std']:g}")
    if not attrs["a"] < attrs["b"]:
        raise ValueError(f"a must be below b, but they are {attrs['a']:g} and {attrs['b']:g}")
    check_lengths(setting)


@operator(
    family=SAMPLING,
    vary=[
        {"mean": 0.5, "std": 1.5, "a": -1.25, "b": 3},
        {},
        {"std": 0.02},
        {"std": 0.02, "a": -0.04, "b": 0.04},
        {"std": 30},
        {"mean": -3, "std": 2, "a": 1, "b": 20},
        {"a": 0.25, "b": 0.5},
        {"mean": 8},
        {"mean": -8},
    ],
    validate=_has_room,
    random=True,
)
def truncated_gaussian_random(
    *, shape: Sequence[int], mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, seed: int = 0
) -> Law:
    """Normal draws, given that they fall between the absolute bounds a and b. A nonzero seed repeats."""
    return Normal(tuple(shape), mean, std, a, b)
