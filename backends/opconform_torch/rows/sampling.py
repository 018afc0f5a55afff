"""Random draws."""

import struct
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from opconform_frameworks import FLOATS, require
from opconform_torch.rows import row


def _generator(seed: float | None, device: str) -> torch.Generator | None:
    if seed is None:
        return None
    # The standard's seed may have a fraction, and the CPU's generator reads only 32 bits.
    whole = int(seed) if seed % 1 == 0 else struct.unpack("I", struct.pack("f", seed))[0]
    return torch.Generator(device).manual_seed(whole)


def _blank(shape: Sequence[int], dtypes: Sequence[str], device: str) -> Tensor:
    return torch.empty(shape, dtype=getattr(torch, dtypes[0]), device=device)


@row("random_normal", dtypes=FLOATS)
def random_normal(
    *, shape: Sequence[int], mean: float, scale: float, seed: float | None, output_dtypes: list[str], device: str
) -> Tensor:
    return _blank(shape, output_dtypes, device).normal_(mean, scale, generator=_generator(seed, device))


@row("random_uniform", dtypes=FLOATS)
def random_uniform(
    *, shape: Sequence[int], low: float, high: float, seed: float | None, output_dtypes: list[str], device: str
) -> Tensor:
    return _blank(shape, output_dtypes, device).uniform_(low, high, generator=_generator(seed, device))


@row("truncated_gaussian_random", dtypes=FLOATS)
def truncated_gaussian_random(
    *, shape: Sequence[int], mean: float, std: float, a: float, b: float, seed: int, data_dtype: str, device: str
) -> Tensor:
    draws = _blank(shape, [data_dtype], device)
    return torch.nn.init.trunc_normal_(draws, mean, std, a, b, _generator(seed or None, device))


@row("bernoulli")
def bernoulli(chances: Tensor, *, seed: float | None, output_dtypes: list[str], device: str) -> Tensor:
    return _blank(chances.shape, output_dtypes, device).bernoulli_(chances, generator=_generator(seed, device))


@row("multinomial", composed=True)
def multinomial(
    logits: Tensor, *, sample_size: int, seed: float | None, output_dtypes: list[str], device: str
) -> Tensor:
    classes = torch.multinomial(torch.softmax(logits, 1), sample_size, True, generator=_generator(seed, device))
    return classes.to(getattr(torch, output_dtypes[0]))


@row("dropout")
def dropout(
    x: Tensor, *, ratio: float, training_mode: int, seed: int | None, output_dtypes: list[str]
) -> Tensor | tuple[Tensor, Tensor]:
    require(0 <= ratio <= 1, "PyTorch checks the ratio even when it is not training")
    # Dropout takes no generator, so the global one is seeded, and then put back.
    with torch.random.fork_rng(enabled=seed is not None):
        if seed is not None:
            torch.manual_seed(seed)
        if len(output_dtypes) == 1:
            return functional.dropout(x, ratio, bool(training_mode))
        return torch.native_dropout(x, ratio, bool(training_mode))
