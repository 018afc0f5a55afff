"""Resizing, and sampling at a grid."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn import functional

from opconform_frameworks import FLOATS, require
from opconform_torch.rows import row

_NEAREST = {
    ("asymmetric", "floor"): "nearest",
    ("half_pixel", "round_prefer_ceil"): "nearest-exact",
    ("pytorch_half_pixel", "round_prefer_ceil"): "nearest-exact",
}
_INTERPOLATING = {
    ("linear", 3): "linear",
    ("linear", 4): "bilinear",
    ("linear", 5): "trilinear",
    ("cubic", 4): "bicubic",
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
    (shape,), transformation = output_shapes, coordinate_transformation_mode
    factors = dict(zip([axis % x.ndim for axis in axes or range(x.ndim)], scales or (), strict=False))
    require(3 <= x.ndim <= 5, "interpolate has one to three spatial axes")
    require(shape[:2] == x.shape[:2] and factors.get(0, 1) == factors.get(1, 1) == 1, "interpolate keeps two axes")
    require(0 not in (*x.shape[1:], *shape[1:]), "PyTorch lets only the batch be empty")
    require(keep_aspect_ratio_policy == "stretch", "interpolate does not keep an aspect ratio")
    require(transformation != "pytorch_half_pixel" or 1 not in shape[2:], "interpolate takes a lone sample mid-axis")
    target = {"scale_factor": [factors.get(axis, 1.0) for axis in range(2, x.ndim)]} if scales else {"size": shape[2:]}
    if scales:
        lengths = tuple(int(n * factors.get(axis, 1)) for axis, n in enumerate(x.shape))
        require(lengths == shape, "interpolate works out lengths in float64")
    if mode == "nearest":
        whole = all(new % old == 0 for new, old in zip(shape[2:], x.shape[2:], strict=True))
        if whole and nearest_mode == "round_prefer_floor" and all(factor % 1 == 0 for factor in factors.values()):
            nearest_mode = "round_prefer_ceil"  # no half-pixel coordinate is a tie
        require((transformation, nearest_mode) in _NEAREST, f"interpolate has no {transformation} with {nearest_mode}")
        return functional.interpolate(x, mode=_NEAREST[transformation, nearest_mode], **target)
    require(x.is_floating_point(), "interpolate rounds integers in a way of its own")
    require((mode, x.ndim) in _INTERPOLATING, "interpolate is cubic in two axes only")
    require(
        transformation in ("half_pixel", "pytorch_half_pixel", "align_corners"), f"interpolate has no {transformation}"
    )
    if antialias:
        require(x.ndim == 4 and exclude_outside, "interpolate antialiases in two axes, without what is outside")
    if mode == "cubic":
        own = (-0.5, 1) if antialias else (-0.75, 0)
        require((cubic_coeff_a, exclude_outside) == own, "interpolate has one cubic filter, and one to antialias")
    return functional.interpolate(
        x,
        mode=_INTERPOLATING[mode, x.ndim],
        align_corners=transformation == "align_corners",
        antialias=bool(antialias),
        **target,
    )


@row("grid_sample", dtypes=FLOATS)
def grid_sample(x: Tensor, grid: Tensor, *, mode: str, padding_mode: str, align_corners: int) -> Tensor:
    require(x.ndim == 4 or (x.ndim == 5 and mode != "cubic"), "grid_sample has two spatial axes, or three if not cubic")
    require(grid.dtype == x.dtype, "grid_sample takes one dtype")
    return functional.grid_sample(
        x, grid, mode if mode == "nearest" else f"bi{mode}", padding_mode, bool(align_corners)
    )
