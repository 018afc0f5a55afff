"""Ways to slide a window, for the sweeps of pools and convolutions."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from opconform.core.dtypes import Shape


class Geometry(NamedTuple):
    """Lengths of the spatial axes and of the kernel, and the attributes besides kernel_shape."""

    name: str
    lengths: Shape
    kernel: Shape
    attrs: dict[str, Any]


def geometry(name: str, lengths: Shape, kernel: Shape, **attrs: Any) -> Geometry:
    return Geometry(name, lengths, kernel, attrs)


def common_geometries() -> Iterator[Geometry]:
    """Each attribute alone and with the others, in one to three axes. Axes differ, so that a mix-up shows."""
    for rank in (1, 2, 3):
        lengths, kernel = (9, 8, 7)[:rank], (3, 2, 4)[:rank]
        strides, dilations = [2, 3, 1][:rank], [2, 3, 1][:rank]
        pads = [*[2, 0, 1][:rank], *[1, 1, 3][:rank]]
        yield geometry("plain", lengths, kernel)
        yield geometry("strides", lengths, kernel, strides=strides)
        yield geometry("pads", lengths, kernel, pads=pads)
        yield geometry("pads-begin", lengths, kernel, pads=[1] * rank + [0] * rank, strides=strides)
        yield geometry("pads-end", lengths, kernel, pads=[0] * rank + [1] * rank)
        yield geometry("pads-even", lengths, (3,) * rank, pads=[1] * 2 * rank, strides=[2] * rank)
        yield geometry("dilations", lengths, kernel, dilations=dilations)
        yield geometry("combined", lengths, kernel, strides=strides[::-1], dilations=dilations, pads=pads)
        yield geometry("valid", lengths, kernel, auto_pad="VALID", strides=strides)
        for auto_pad in ("SAME_UPPER", "SAME_LOWER"):
            yield geometry("same", lengths, (4, 2, 3)[:rank], auto_pad=auto_pad)
            yield geometry("same", lengths, (4, 3, 2)[:rank], auto_pad=auto_pad, strides=strides)
            if rank < 3:
                yield geometry("same-dilated", lengths, kernel, auto_pad=auto_pad, dilations=dilations)
        yield geometry("whole", kernel, kernel)
        yield geometry("pointwise", lengths, (1,) * rank, strides=strides)
    yield geometry("valid-dilated", (9, 8), (3, 2), auto_pad="VALID", dilations=[2, 3])
    yield geometry("whole-padded", (3, 4), (3, 4), pads=[1, 1, 1, 1])
    yield geometry("whole-padded", (3, 4), (3, 4), pads=[0, 0, 1, 2], strides=[3, 4])
    yield geometry("whole-width", (7, 4), (2, 4))
    yield geometry("whole-height", (4, 7), (4, 1))
    yield geometry("wider-than-input", (2, 3), (5, 4), pads=[2, 1, 2, 3])
    yield geometry("one-pixel", (1, 1), (3, 3), pads=[1, 1, 1, 1])
    yield geometry("same-gaps", (6,), (1,), strides=[2], auto_pad="SAME_UPPER")
    yield geometry("same-gaps", (6, 8), (2, 1), strides=[3, 2], auto_pad="SAME_UPPER")
    yield geometry("gaps", (11, 10), (2, 2), strides=[4, 3])
    yield geometry("unit-axis", (1, 9), (1, 3), strides=[1, 2], pads=[0, 1, 0, 1])
    yield geometry("unit-axis", (9, 1), (3, 1), strides=[2, 1], pads=[1, 0, 1, 0])
    yield geometry("large-kernel", (4, 45), (2, 37), pads=[0, 3, 1, 5])
    for stride in (1, 2, 3):
        yield geometry("wide", (3, 71), (3, 3), strides=[stride] * 2, pads=[1, 1, 1, 1])


# For each dtype that does not get them all.
FEW_GEOMETRIES = (
    geometry("plain", (19,), (3,)),
    geometry("pads-even", (8, 19), (3, 3), strides=[2, 2], pads=[1, 1, 1, 1]),
    geometry("combined", (9, 8), (3, 2), strides=[3, 2], dilations=[2, 3], pads=[2, 0, 1, 1]),
    geometry("same", (5, 4, 3), (4, 3, 2), auto_pad="SAME_LOWER", strides=[2, 1, 1]),
)
