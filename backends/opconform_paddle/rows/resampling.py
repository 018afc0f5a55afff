"""Resizing, and sampling at a grid."""

from collections.abc import Sequence

from paddle import Tensor
from paddle.nn import functional

from opconform_frameworks import FLOATS, require
from opconform_paddle.rows import row
from opconform_paddle.rows.formats import in_its_format

_KERNELS = {("linear", 1): "linear", ("linear", 2): "bilinear", ("linear", 3): "trilinear", ("cubic", 2): "bicubic"}
_ALIGNMENTS: dict[str, dict[str, int]] = {
    "half_pixel": {},
    "pytorch_half_pixel": {},
    "align_corners": {"align_corners": True},
    "asymmetric": {"align_mode": 1},
}


@row("resize")
def resize(
    x: Tensor,
    *,
    scales: Sequence[float] | None,
    axes: Sequence[int] | None,
    mode: str,
    coordinate_transformation_mode: str,
    nearest_mode: str,
    cubic_coeff_a: float,
    exclude_outside: int,
    antialias: int,
    keep_aspect_ratio_policy: str,
    output_shapes: list[tuple[int, ...]],
) -> Tensor:
    shape, placing = output_shapes[0], coordinate_transformation_mode
    require(3 <= x.ndim <= 5 and list(shape[:2]) == x.shape[:2], "Paddle resizes the axes after the first two")
    require(all(shape[2:]), "Paddle resizes to positive lengths")
    require(keep_aspect_ratio_policy == "stretch", "Paddle does not keep an aspect ratio")
    for axis, factor in zip(axes or range(x.ndim), scales or (), strict=False):
        require(x.shape[axis] * factor == shape[axis], "Paddle does not say how it rounds a scaled length")
    if mode == "nearest":
        require((placing, nearest_mode) == ("asymmetric", "floor"), "Paddle's nearest is asymmetric, and rounds down")
        require(x.ndim > 3, "Paddle's nearest has two or three spatial axes")
        return in_its_format(functional.interpolate, x, list(shape[2:]), mode="nearest")
    require(x.is_floating_point(), "Paddle does not say how it rounds interpolated integers")
    require((mode, x.ndim - 2) in _KERNELS, "Paddle's cubic has two spatial axes")
    require(placing in _ALIGNMENTS and (mode, placing) != ("cubic", "asymmetric"), f"Paddle's {mode} has no {placing}")
    require(placing != "pytorch_half_pixel" or 1 not in shape[2:], "Paddle does not document this rule for length 1")
    require(not antialias or (x.ndim == 4 and exclude_outside), "Paddle antialiases images, within their edges")
    require(not antialias or placing.endswith("half_pixel"), "Paddle antialiases at half pixels")
    if mode == "cubic":
        coefficient = -0.5 if antialias else -0.75
        require(cubic_coeff_a == coefficient and exclude_outside == antialias, "Paddle's cubic filter is fixed")
    return in_its_format(
        functional.interpolate,
        x,
        list(shape[2:]),
        mode=_KERNELS[mode, x.ndim - 2],
        antialias=bool(antialias),
        **_ALIGNMENTS[placing],
    )


@row("grid_sample", dtypes=FLOATS)
def grid_sample(x: Tensor, grid: Tensor, *, mode: str, padding_mode: str, align_corners: int) -> Tensor:
    require(x.ndim in (4, 5) and mode != "cubic", "Paddle samples two or three axes, and has no cubic mode")
    require(grid.dtype == x.dtype, "Paddle's grid has the dtype of x")
    return functional.grid_sample(x, grid, "bilinear" if mode == "linear" else mode, padding_mode, bool(align_corners))
