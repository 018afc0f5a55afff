"""Scaled dot-product attention."""

import numpy as np

from opconform import Call
from opconform_numpy.table import Array, backward, forward


def _unpack(x: Array, heads: int) -> Array:
    return x.reshape(*x.shape[:2], heads, x.shape[2] // heads).swapaxes(1, 2) if x.ndim == 3 else x


def _pack_like(x: Array, like: Array) -> Array:
    return x.swapaxes(1, 2).reshape(len(x), x.shape[2], x.shape[1] * x.shape[3]) if like.ndim == 3 else x


class _Pass:
    """The forward pass, with every stage kept."""

    def __init__(self, inputs: tuple[Array, ...], call: Call) -> None:
        q, k, v, mask, past_key, past_value, valid = (*inputs, *[None] * 4)[:7]
        assert q is not None and k is not None and v is not None
        attrs = self.attrs = call.attrs
        self.q = _unpack(q, attrs["q_num_heads"])
        self.keys, self.values = (
            np.concatenate([part for part in (past, _unpack(new, attrs["kv_num_heads"])) if part is not None], axis=2)
            for past, new in ((past_key, k), (past_value, v))
        )
        self.past = 0 if past_key is None else past_key.shape[2]
        self.shared = np.arange(self.q.shape[1]) // (self.q.shape[1] // self.keys.shape[1])
        self.scale = max(self.q.shape[3], 1) ** -0.5 if attrs["scale"] is None else attrs["scale"]
        self.scores = self.q * self.scale @ self.keys[:, self.shared].swapaxes(2, 3)
        self.capped = np.tanh(self.scores / cap) * cap if (cap := attrs["softcap"]) else self.scores
        self.biased = self._biased(mask, valid)
        top = self.biased.max(axis=3, keepdims=True, initial=-np.inf)
        powers = np.exp(self.biased - np.where(top == -np.inf, 0, top))
        self.weights = powers / np.maximum(powers.sum(axis=3, keepdims=True), 1)

    def _biased(self, mask: Array | None, valid: Array | None) -> Array:
        biased: Array = self.capped.copy()
        batch, _, queries, keys = biased.shape
        if mask is not None:
            biased[..., : mask.shape[-1]] += np.where(mask, 0, -np.inf) if mask.dtype == bool else mask
            biased[..., mask.shape[-1] :] = -np.inf
        left, right = self.attrs["left_window_size"], 0 if self.attrs["is_causal"] else self.attrs["right_window_size"]
        for sample in range(batch):
            diagonal = self.past if valid is None else valid[sample] - queries
            if right >= 0:
                biased[sample][:, ~np.tri(queries, keys, diagonal + right, dtype=bool)] = -np.inf
            if left >= 0:
                biased[sample][:, np.tri(queries, keys, diagonal - left - 1, dtype=bool)] = -np.inf
            if valid is not None:
                biased[sample, ..., valid[sample] :] = -np.inf
        return biased

    def per_key_head(self, gradient: Array) -> Array:
        batch, heads = self.keys.shape[:2]
        return np.asarray(gradient.reshape(batch, heads, len(self.shared) // heads, *gradient.shape[2:]).sum(axis=2))


@forward("attention")
def attention(*inputs: Array, qk_matmul_output_mode: int, call: Call) -> tuple[Array, ...]:
    it = _Pass(inputs, call)
    stages = it.scores, it.capped, it.biased, it.weights
    return (
        _pack_like(it.weights @ it.values[:, it.shared], inputs[0]),
        it.keys,
        it.values,
        stages[qk_matmul_output_mode],
    )


@backward("attention")
def attention_backward(cotangent: Array, *inputs: Array, softcap: float, call: Call) -> list[Array | None]:
    it = _Pass(inputs, call)
    q, k, v, mask = inputs[:4]
    for_y = _unpack(cotangent, it.q.shape[1])
    for_weights = for_y @ it.values[:, it.shared].swapaxes(2, 3)
    for_biased = it.weights * (for_weights - np.sum(for_weights * it.weights, axis=3, keepdims=True))
    for_scores = for_biased * (1 - (it.capped / softcap) ** 2 if softcap else 1) * it.scale
    for_past_key, for_k = np.split(it.per_key_head(for_scores.swapaxes(2, 3) @ it.q), [it.past], axis=2)
    for_past_value, for_v = np.split(it.per_key_head(it.weights.swapaxes(2, 3) @ for_y), [it.past], axis=2)
    for_q = for_scores @ it.keys[:, it.shared]
    for_mask = None if mask is None else for_biased[..., : mask.shape[-1]]
    return [*map(_pack_like, (for_q, for_k, for_v), (q, k, v)), for_mask, for_past_key, for_past_value]
