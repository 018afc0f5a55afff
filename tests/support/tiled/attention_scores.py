"""The operands of attention by head, and the masked scores of a block of keys."""

import numpy as np

from .arithmetic import LOG2_E, rounded, rounding

BLOCK = 64


def by_head(x, heads):
    return x.reshape(*x.shape[:2], heads, x.shape[2] // heads).swapaxes(1, 2) if x.ndim == 3 else x


def packed(x, rank):
    return x.swapaxes(1, 2).reshape(len(x), x.shape[2], x.shape[1] * x.shape[3]) if rank == 3 else x


class Scores:
    """`q`, `k` and `v` have axes for the sample, the query head, the token and the element."""

    def __init__(self, call, variant, q, k, v, mask=None, past_key=None, past_value=None, lengths=None):
        self.attrs, self.dtype, self.variant = call.attrs, call.dtype, variant
        self.q = by_head(q, self.attrs["q_num_heads"])
        self.present = [
            np.concatenate([part for part in (past, by_head(new, self.attrs["kv_num_heads"])) if part is not None], 2)
            for past, new in ((past_key, k), (past_value, v))
        ]
        self.group = self.q.shape[1] // self.present[0].shape[1]
        self.k, self.v = (np.repeat(x, self.group, axis=1) for x in self.present)
        self.keys, self.past = self.k.shape[2], 0 if past_key is None else past_key.shape[2]

        self.lengths = self.keys if lengths is None else lengths.reshape(-1, 1, 1, 1)
        self.diagonal = self.past if lengths is None else self.lengths - self.q.shape[2]
        self.mask = mask
        self.scale = max(self.q.shape[3], 1) ** -0.5 if self.attrs["scale"] is None else self.attrs["scale"]
        if variant == "attention-scale-too-large" and call.dtype.itemsize == 2:
            self.scale *= 1.02

        # Eager PyTorch stores the result of every step.
        self.step = rounding(call.dtype, variant == "attention-eager")
        self.unit, self.exp = (LOG2_E, np.exp2) if variant == "attention-exp2" else (1, np.exp)
        self.late_scale = self.scale
        if variant == "attention-scaled-query":
            self.q, self.late_scale = rounded(self.q * self.scale, call.dtype), 1

    def of(self, block):
        """The scores, which keys are attended, and the tanh of the soft cap if there is one."""
        step, cap = self.step, self.attrs["softcap"]
        width = 128 if self.variant == "attention-head-of-128" else None
        products = step(self.q[..., :width] @ self.k[:, :, block, :width].mT)
        tanh = step(np.tanh(step(step(products * self.late_scale) / cap))) if cap else None
        scores = step(tanh * (cap * self.unit) if cap else products * (self.late_scale * self.unit))
        attended = self._visible(block)
        if self.mask is not None:
            bias = self._bias(block)
            scores, attended = step(scores + bias * self.unit), attended & ~np.isneginf(bias)
        return np.where(attended, scores, -np.inf), attended, tanh

    def _visible(self, block):
        keys, rows = np.arange(block.start, block.stop), np.arange(self.q.shape[2])[:, None]
        own = rows + self.diagonal
        visible = keys < self.lengths
        if self.attrs["is_causal"]:
            index = keys % BLOCK if self.variant == "attention-causal-within-block" else keys
            last = own + (rows >= 256) if self.variant == "attention-future-token" else own
            visible = visible & (index <= last)
        if (left := self.attrs["left_window_size"]) >= 0:
            visible = visible & (own - keys <= left)
        if (right := self.attrs["right_window_size"]) >= 0:
            visible = visible & (keys - own <= right)
        return visible

    def _bias(self, block):
        mask = self.mask[..., block]
        # Keys beyond the mask's last column are masked.
        bias = np.full((*mask.shape[:-1], block.stop - block.start), -np.inf, self.q.dtype)
        if self.variant == "attention-mask-first-block" and block.start >= BLOCK:
            bias[..., : mask.shape[-1]] = 0
        else:
            bias[..., : mask.shape[-1]] = np.where(mask, 0, -np.inf) if mask.dtype == bool else mask
        return bias
