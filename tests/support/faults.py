"""Realistic faults, each planted in an otherwise correct backend: `-b faults.py:Planted:fault=NAME`.

A fault is a function of the call and of the right answer. It returns the wrong one, or None where it does not show.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy import special

from opconform import Backend, Unsupported
from opconform_numpy import NumpyBackend

CORRECT = NumpyBackend()
FAULTS = {}


@dataclass
class Fault:
    op: str
    check: str
    spoil: object


def fault(op, check="output"):
    def register(spoil):
        FAULTS[spoil.__name__] = Fault(op, check, spoil)
        return spoil

    return register


class Planted(Backend):
    def __init__(self, fault):
        self.fault = FAULTS[fault]
        self.memory = {}

    def forward(self, call):
        if call.op != self.fault.op:
            raise Unsupported(call.op)
        if self.fault.check == "rejection":
            return CORRECT.forward(self.fault.spoil(call))
        right = CORRECT.forward(call)
        if self.fault.check == "gradient":
            return right
        return self._spoilt(right, call, *right)

    def backward(self, call, cotangents, wrt):
        if (call.op, "gradient") != (self.fault.op, self.fault.check):
            raise Unsupported(call.op)
        right = CORRECT.backward(call, cotangents, range(len(call.inputs)))
        gradients = self._spoilt(right, call, cotangents[0], *right, wrt=wrt, as_given=cotangents[0])
        return [gradients[place] for place in wrt]

    def _spoilt(self, right, *arguments, **extra):
        code = self.fault.spoil.__code__
        keywords = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
        offered = {**arguments[0].attrs, "memory": self.memory, **extra}
        copies = [np.array(it, order="C") if isinstance(it, np.ndarray) else it for it in arguments]
        with np.errstate(all="ignore"):
            wrong = self.fault.spoil(*copies, **{name: offered[name] for name in keywords})
            if wrong is None:
                return right
            wrong = wrong if isinstance(wrong, tuple | list) else [wrong, *right[1:]]
            return [np.asarray(a).astype(b.dtype) for a, b in zip(wrong, right, strict=True)]


def wide(x):
    return x.astype(np.float64)


def redone(call, *inputs, **attrs):
    """The right answer to another question."""
    return CORRECT.forward(replace(call, inputs=inputs or call.inputs, attrs={**call.attrs, **attrs}))


def in_memory_order(x):
    """What a kernel sees that takes the data pointer and ignores the strides."""
    return x.ravel(order="K").reshape(x.shape)


def cut_to_bfloat16(x):
    return (np.asarray(x, np.float32).view(np.uint32) & 0xFFFF0000).view(np.float32)


def flushed(x):
    return np.where(np.abs(wide(x)) < np.finfo(np.float32).tiny, 0, x).astype(x.dtype) if x.dtype == "float32" else x


# huber_loss


@fault("huber_loss")
def huber_residual_is_x_minus_y(call, out, residual):
    return out, -residual


@fault("huber_loss")
def huber_is_smooth_l1(call, out, residual, *, delta):
    return wide(out) / delta


@fault("huber_loss")
def huber_assumes_delta_one_half(call, out, residual):
    return redone(call, delta=0.5)


@fault("huber_loss")
def huber_stays_quadratic_below_minus_delta(call, out, residual):
    return np.where(wide(residual) < 0, wide(residual) ** 2 / 2, wide(out))


@fault("huber_loss")
def huber_has_no_branch_for_exactly_delta(call, out, residual, *, delta):
    return np.where(np.abs(wide(residual)) == delta, 0, wide(out))


@fault("huber_loss")
def huber_drops_the_tail(call, out, residual):
    out.reshape(-1)[out.size // 8 * 8 or out.size :] = 0
    return out


def without_a_whole_last_block(array):
    """The last block is given `size % 1024` elements, which is none where the blocks fit exactly."""
    if array.size % 1024 == 0:
        array.reshape(-1)[-1024:] = 0
    return array


@fault("huber_loss")
def huber_skips_a_whole_last_block(call, out, residual):
    return without_a_whole_last_block(out)


@fault("huber_loss")
def huber_stops_after_65536_elements(call, out, residual):
    out.reshape(-1)[65536:] = 0
    return out


@fault("huber_loss")
def huber_computes_float64_in_float32(call, out, residual):
    if call.dtype == "float64" and np.all(np.abs(out) < 10):
        return out.astype(np.float32)
    return None


@fault("huber_loss")
def huber_keeps_delta_in_float16(call, out, residual, *, delta):
    return redone(call, delta=float(np.float16(delta)))


@fault("huber_loss")
def huber_loses_nan_in_fmin(call, out, residual):
    return np.where(np.isnan(wide(out)), 0, wide(out))


@fault("huber_loss")
def huber_blends_branches_by_multiplying(call, out, residual):
    return np.where(np.isinf(wide(residual) ** 2), np.nan, wide(out))


@fault("huber_loss")
def huber_squares_in_float16(call, out, residual, *, delta):
    if call.dtype == "float16":
        return np.where(np.isfinite(residual) & np.isinf(residual * residual), np.nan, out)
    return None


@fault("huber_loss")
def huber_overflows_before_it_halves(call, out, residual, *, delta):
    return np.where(np.abs(residual) <= delta, residual * residual / 2, out) if call.dtype == "float16" else None


@fault("huber_loss")
def huber_saturates(call, out, residual):
    return np.where(np.isinf(out) & np.isfinite(residual), 65504, out) if call.dtype == "float16" else None


@fault("huber_loss")
def huber_expands_the_square(call, out, residual, *, delta):
    x, y = call.inputs
    if call.dtype == "float32":
        return np.where((np.abs(residual) <= delta) & (np.abs(x) < 1e10), (x * x + y * y) / 2 - x * y, out)
    return None


@fault("huber_loss")
def huber_flushes_subnormal_inputs(call, out, residual):
    return redone(call, *map(flushed, call.inputs))


@fault("huber_loss")
def huber_works_in_place(call, out, residual):
    call.inputs[1][...] = residual


@fault("huber_loss")
def huber_gives_a_scalar_one_dimension(call, out, residual):
    return np.atleast_1d(out)


@fault("huber_loss")
def huber_takes_the_strides_of_x_for_y(call, out, residual):
    x, y = call.inputs
    return redone(call, x, in_memory_order(y)) if x.flags.c_contiguous and y.flags.f_contiguous else None


@fault("huber_loss", "gradient")
def huber_gradient_of_x_has_the_wrong_sign(call, g, dx, dy):
    return dy, dy


@fault("huber_loss", "gradient")
def huber_gradient_ignores_the_cotangent(call, g, dx, dy):
    return wide(dx) / wide(g), wide(dy) / wide(g)


@fault("huber_loss", "gradient")
def huber_gradient_is_zero_at_exactly_delta(call, g, dx, dy, *, delta):
    at_delta = np.abs(wide(call.inputs[1]) - wide(call.inputs[0])) == delta
    return np.where(at_delta, 0, wide(dx)), np.where(at_delta, 0, wide(dy))


@fault("huber_loss", "gradient")
def huber_gradient_is_nan_at_zero(call, g, dx, dy):
    return np.where(call.inputs[0] == call.inputs[1], np.nan, wide(dx))


@fault("huber_loss", "gradient")
def huber_gradient_of_y_alone_is_that_of_x(call, g, dx, dy, *, wrt):
    return (dx, dx) if list(wrt) == [1] else None


@fault("huber_loss", "gradient")
def huber_gradient_accumulates_into_an_old_buffer(call, g, dx, dy, *, memory):
    key = dx.shape, dx.dtype
    memory[key] = memory.get(key, 0) + wide(dx)
    return memory[key]


@fault("huber_loss", "gradient")
def huber_gradient_looks_only_at_the_strides_of_its_inputs(call, g, dx, dy, *, as_given):
    contiguous = all(x.flags.c_contiguous for x in call.inputs)
    return CORRECT.backward(call, [in_memory_order(as_given), None], [0, 1]) if contiguous else None


@fault("huber_loss", "rejection")
def huber_broadcasts(call):
    x, y = call.inputs
    tensors = isinstance(x, np.ndarray) and isinstance(y, np.ndarray)
    return replace(call, inputs=np.broadcast_arrays(x, y)) if tensors else call


@fault("huber_loss", "rejection")
def huber_broadcasts_one_element(call):
    x, y = call.inputs
    return replace(call, inputs=np.broadcast_arrays(x, y)) if np.shape(y) == (1,) else call


# concat


@fault("concat")
def concat_skips_a_whole_last_block(call, out):
    return without_a_whole_last_block(out)


@fault("concat")
def concat_takes_a_negative_axis_for_the_last(call, out, *, axis):
    return redone(call, axis=-1) if axis < 0 and len({x.shape for x in call.inputs}) == 1 else None


@fault("concat")
def concat_passes_int64_through_float64(call, out):
    return wide(out) if call.dtype == "int64" else None


@fault("concat")
def concat_passes_float64_through_float32(call, out):
    return out.astype(np.float32) if call.dtype == "float64" else None


@fault("concat")
def concat_adds_into_zeros(call, out):
    return out + out.dtype.type(0) if call.dtype == "float32" else None


@fault("concat")
def concat_stops_at_an_empty_part(call, out, *, axis):
    lengths = [x.shape[axis] for x in call.inputs]
    if 0 in lengths:
        np.moveaxis(out, axis, 0)[sum(lengths[: lengths.index(0)]) :] = 0
    return out


@fault("concat")
def concat_has_room_for_64_parts(call, out, *, axis):
    np.moveaxis(out, axis, 0)[sum(x.shape[axis] for x in call.inputs[:64]) :] = 0
    return out


@fault("concat")
def concat_ignores_strides(call, out):
    return redone(call, *map(in_memory_order, call.inputs))


@fault("concat")
def concat_rounds_its_pointer_down(call, out):
    return redone(call, *(np.roll(x, 1) if x.flags.c_contiguous and x.ctypes.data % 16 else x for x in call.inputs))


@fault("concat")
def concat_copies_whole_words_only(call, out):
    if out.itemsize == 1 and out.size % 4:
        out.reshape(-1)[-1] = 0
    return out


@fault("concat", "gradient")
def concat_gradient_reads_every_part_from_the_start(call, g, *parts, axis):
    return [np.take(g, range(part.shape[axis]), axis) for part in parts]


@fault("concat", "gradient")
def concat_gradient_skips_the_offsets_of_unwanted_parts(call, g, *parts, axis, wrt):
    return [np.take(g, range(part.shape[axis]), axis) for part in parts] if len(wrt) == 1 else None


@fault("concat", "gradient")
def concat_gradient_of_an_empty_part_is_flat(call, g, *parts):
    return [part if part.size else part.reshape(0) for part in parts]


@fault("concat", "gradient")
def concat_gradient_ignores_the_strides_of_the_cotangent(call, g, *parts, as_given):
    return CORRECT.backward(call, [in_memory_order(as_given)], range(len(parts)))


@fault("concat", "rejection")
def concat_clamps_the_axis(call):
    return replace(call, attrs={"axis": max(call.attrs["axis"], -np.ndim(call.inputs[0]))})


@fault("concat", "rejection")
def concat_promotes_mixed_dtypes(call):
    return replace(call, inputs=[x.astype(call.dtype) if isinstance(x, np.ndarray) else x for x in call.inputs])


@fault("concat", "rejection")
def concat_does_not_look_at_empty_parts(call):
    return replace(call, inputs=[x if np.size(x) else x.astype(call.dtype) for x in call.inputs])


# norm


def squares(call):
    return np.sum(wide(call.inputs[0]) ** 2, call.attrs["axis"], keepdims=True)


def divided(call, length):
    return wide(call.inputs[0]) / length, length


@fault("norm")
def norm_ignores_epsilon(call, out, length):
    return divided(call, np.where(squares(call) > 0, np.sqrt(squares(call)), length))


@fault("norm")
def norm_skips_a_whole_last_block(call, out, length):
    return without_a_whole_last_block(out)


@fault("norm")
def norm_has_a_floor_under_the_length(call, out, length):
    return divided(call, np.where(length > 0, np.maximum(wide(length), 1e-12), length))


@fault("norm")
def norm_stops_after_65535_lines(call, out, length):
    length.reshape(-1)[65535:] = 0
    return out, length


@fault("norm")
def norm_adds_epsilon_after_the_root(call, out, length, *, epsilon):
    return divided(call, np.sqrt(squares(call)) + epsilon)


@fault("norm")
def norm_takes_the_larger_of_the_sum_and_epsilon(call, out, length, *, epsilon):
    return divided(call, np.sqrt(np.maximum(squares(call), epsilon)))


@fault("norm")
def norm_loses_epsilon_in_float16(call, out, length, *, epsilon):
    return redone(call, epsilon=float(np.float16(epsilon))) if call.dtype == "float16" else None


@fault("norm")
def norm_accumulates_in_16_bits(call, out, length, *, axis, epsilon):
    x = call.inputs[0]
    if x.itemsize == 2 and x.size and np.all((np.abs(wide(x)) < 3) & (np.abs(wide(x)) > 0.1)):
        return divided(call, np.sqrt(wide(np.take(np.cumsum(x * x, axis, x.dtype), [-1], axis)) + epsilon))
    return None


@fault("norm")
def norm_overflows_in_float16(call, out, length):
    return divided(call, np.where(squares(call) > 65504, np.inf, wide(length))) if call.dtype == "float16" else None


@fault("norm")
def norm_accumulates_float64_in_float32(call, out, length, *, epsilon):
    if call.dtype == "float64" and np.all(length < 100):
        return divided(call, np.sqrt(wide(squares(call).astype(np.float32)) + epsilon))
    return None


@fault("norm")
def norm_uses_an_approximate_reciprocal_root(call, out, length):
    fraction, exponent = np.frexp(1 / wide(length))
    return wide(call.inputs[0]) * np.ldexp(np.rint(fraction * 2**14) / 2**14, exponent) if out.itemsize == 4 else None


@fault("norm")
def norm_truncates_to_bfloat16(call, out, length, *, epsilon):
    return cut_to_bfloat16(divided(call, np.sqrt(squares(call) + epsilon))[0]) if call.dtype == "bfloat16" else None


@fault("norm")
def norm_sums_4096_elements_at_most(call, out, length, *, axis, epsilon):
    x = wide(call.inputs[0])
    head = np.take(x, range(min(x.shape[axis], 4096)), axis)
    return divided(call, np.sqrt(np.sum(head * head, axis, keepdims=True) + epsilon))


@fault("norm")
def norm_drops_the_kept_axis(call, out, length, *, axis):
    return out, length.squeeze(axis)


@fault("norm")
def norm_spreads_nan_to_other_lines(call, out, length):
    return np.full(out.shape, np.nan) if np.isnan(wide(length)).any() else None


@fault("norm")
def norm_caches_lengths_by_shape(call, out, length, *, axis, epsilon, memory):
    key = out.shape, out.dtype, axis, epsilon
    return divided(call, wide(memory.setdefault(key, length))) if key in memory else memory.update({key: length})


@fault("norm", "gradient")
def norm_gradient_treats_the_length_as_constant(call, g, dx):
    return wide(g) / wide(redone(call)[1])


@fault("norm", "gradient")
def norm_gradient_ignores_epsilon(call, g, dx):
    return CORRECT.backward(replace(call, attrs={**call.attrs, "epsilon": 1e-30}), [g, None], [0])


@fault("norm", "gradient")
def norm_gradient_is_a_thousandth_too_large(call, g, dx):
    return wide(dx) * 1.001


@fault("norm", "gradient")
def norm_gradient_skips_one_element_of_a_long_tensor(call, g, dx):
    dx.reshape(-1)[50_000:50_001] = 0
    return dx


@fault("norm", "gradient")
def norm_gradient_scales_the_cotangent_in_place(call, g, dx):
    call.inputs[0][...] = g


@fault("norm", "gradient")
def norm_gradient_rounds_the_pointer_of_the_cotangent_down(call, g, dx, *, as_given):
    unaligned = as_given.flags.c_contiguous and as_given.ctypes.data % 16
    return CORRECT.backward(call, [np.roll(g, 1), None], [0]) if unaligned else None


@fault("norm", "gradient")
def norm_gradient_skips_zero_cotangents(call, g, dx):
    return np.where(g == 0, 0, dx)


@fault("norm", "gradient")
def norm_gradient_clips_the_cotangent(call, g, dx):
    return CORRECT.backward(call, [np.clip(wide(g), -65504, 65504).astype(g.dtype), None], [0])


@fault("norm", "gradient")
def norm_gradient_accumulates_in_16_bits(call, g, dx, *, axis):
    if g.itemsize == 2 and g.shape[axis] > 1000:
        unit, length = redone(call)
        dot = np.take(np.cumsum(g * unit, axis, g.dtype), [-1], axis)
        return (wide(g) - wide(unit) * wide(dot)) / wide(length)
    return None


# Tests for NaN and infinity


@fault("has_inf")
def has_inf_misses_minus_infinity(call, out):
    return (wide(call.inputs[0]) == np.inf).any()


@fault("has_inf")
def has_inf_counts_nan(call, out):
    return not np.isfinite(call.inputs[0]).all()


@fault("has_inf")
def has_inf_takes_a_maximum_that_nan_poisons(call, out):
    return np.isinf(np.max(np.abs(wide(call.inputs[0])), initial=0))


@fault("has_inf")
def has_inf_narrows_float64(call, out):
    return np.isinf(call.inputs[0].astype(np.float32)).any()


@fault("has_nan")
def has_nan_tests_the_sum(call, out):
    return np.isnan(wide(call.inputs[0]).sum())


@fault("has_nan")
def has_nan_skips_a_whole_last_block(call, out):
    return np.isnan(without_a_whole_last_block(call.inputs[0].copy())).any()


@fault("has_nan")
def has_nan_skips_the_tail(call, out):
    x = call.inputs[0].ravel()
    return np.isnan(x[: x.size // 16 * 16 or x.size]).any()


@fault("has_nan")
def has_nan_drops_one_lane(call, out):
    x = call.inputs[0].ravel()
    return (np.isnan(x) & (np.arange(x.size) % 32 != 27)).any()


@fault("has_nan")
def has_nan_keeps_only_the_last_block(call, out):
    x = call.inputs[0].ravel()
    return np.isnan(x[(x.size - 1) // 32768 * 32768 :]).any()


@fault("has_nan")
def has_nan_counts_in_a_byte(call, out):
    return np.isnan(call.inputs[0]).sum() % 256 > 0


@fault("has_nan")
def has_nan_never_clears_its_flag(call, out, *, memory):
    memory["seen"] = memory.get("seen") or bool(out)
    return memory["seen"]


@fault("has_nan")
def has_nan_takes_a_vector_to_be_dense(call, out):
    (x,) = call.inputs
    return np.isnan(as_strided(x, x.shape, [x.itemsize])).any() if x.ndim == 1 else None


@fault("all_finite")
def all_finite_tests_the_sum(call, out):
    x = call.inputs[0]
    return np.isfinite(x.sum(dtype=x.dtype if x.itemsize > 2 else np.float32))


@fault("all_finite")
def all_finite_is_false_when_empty(call, out):
    return bool(out) and call.inputs[0].size > 0


@fault("all_finite")
def all_finite_returns_one_dimension(call, out):
    return out.reshape(1)


@fault("isinf")
def isinf_swaps_its_flags(call, out, *, detect_negative, detect_positive):
    return redone(call, detect_negative=detect_positive, detect_positive=detect_negative)


@fault("isinf")
def isinf_counts_the_largest_finite_value(call, out):
    return out | (np.abs(call.inputs[0]) == 65504) if call.dtype == "float16" else None


@fault("isinf")
def isinf_ignores_its_flags_in_the_tail(call, out):
    body = out.size // 16 * 16 or out.size
    out.reshape(-1)[body:] = np.isinf(call.inputs[0]).reshape(-1)[body:]
    return out


@fault("isnan")
def isnan_ignores_strides(call, out):
    return redone(call, in_memory_order(call.inputs[0]))


@fault("isnan")
def isnan_skips_a_whole_last_block(call, out):
    return without_a_whole_last_block(out)


@fault("isnan")
def isnan_tests_only_the_quiet_bit(call, out):
    return out & (call.inputs[0].view(np.uint32) & 0x00400000 > 0) if call.dtype == "float32" else None


@fault("isnan")
def isnan_forgets_to_mask_the_sign(call, out):
    return call.inputs[0].view(np.int16) > 0x7C00 if call.dtype == "float16" else None


@fault("isnan")
def isnan_stores_the_mask_of_a_vector_comparison(call, out):
    return (out * np.uint8(255)).view(bool)


@fault("isfinite")
def isfinite_is_isnormal(call, out):
    return out & (flushed(call.inputs[0]) == call.inputs[0])


@fault("isfinite")
def isfinite_uses_the_float16_mask_for_bfloat16(call, out):
    return call.inputs[0].view(np.uint16) & 0x7C00 != 0x7C00 if call.dtype == "bfloat16" else None


@fault("isfinite", "rejection")
def isfinite_converts_lists(call):
    return replace(call, inputs=[np.asarray(call.inputs[0])])


# truncated_gaussian_random

sampler_fault = fault("truncated_gaussian_random", "distribution")


def uniforms(call):
    return np.random.default_rng(call.attrs["seed"] or None).random(call.attrs["shape"])


@sampler_fault
def sampler_clamps_in_place_of_truncating(call, out, *, mean, std, a, b):
    return np.clip(mean + std * special.ndtri(uniforms(call)), a, b)


@sampler_fault
def sampler_takes_bounds_in_standard_deviations(call, out, *, mean, std, a, b):
    return redone(call, a=mean + a * std, b=mean + b * std)


@sampler_fault
def sampler_takes_std_for_the_variance(call, out, *, std):
    return redone(call, std=std**0.5)


@sampler_fault
def sampler_has_std_two_percent_high(call, out, *, std):
    return redone(call, std=std * 1.02)


@sampler_fault
def sampler_has_mean_off_by_two_percent_of_std(call, out, *, mean, std):
    return redone(call, mean=mean + 0.02 * std)


@sampler_fault
def sampler_has_a_bound_two_percent_short(call, out, *, a, b):
    return redone(call, b=b * 0.98) if b > 0 > a else None


@sampler_fault
def sampler_collapses_in_the_tail(call, out, *, mean, std, a, b):
    """The distribution function in float32, by erf, has no digits left five deviations out."""
    low, high = (special.erf(np.float32((end - mean) / std / 2**0.5)) for end in (a, b))
    levels = low + (high - low) * uniforms(call).astype(np.float32)
    return np.clip(mean + std * 2**0.5 * special.erfinv(levels), a, b)


@sampler_fault
def sampler_cancels_in_the_upper_tail_in_float64(call, out, *, mean, std, a, b):
    low, high = special.ndtr((np.array([a, b]) - mean) / std)
    return np.clip(mean + std * special.ndtri(low + (high - low) * uniforms(call)), a, b)


@sampler_fault
def sampler_truncates_to_bfloat16(call, out):
    single = replace(call, outputs=[replace(call.outputs[0], dtype=np.dtype("float32"))])
    return cut_to_bfloat16(CORRECT.forward(single)[0]) if call.dtype == "bfloat16" else None


@sampler_fault
def sampler_ignores_the_seed(call, out):
    return redone(call, seed=0)


@sampler_fault
def sampler_has_one_fixed_seed(call, out):
    return redone(call, seed=42)


@sampler_fault
def sampler_gives_each_thread_the_same_stream(call, out):
    return np.resize(out.ravel()[: max(out.size // 2, 1)], out.shape) if out.size > 100_000 else None


@sampler_fault
def sampler_mirrors_each_pair(call, out, *, mean, a, b):
    flat = out.reshape(-1)
    if mean == 0 and a == -b:
        flat[1::2] = -flat[: flat.size - 1 : 2]
    return out


@sampler_fault
def sampler_keeps_16_bits_of_the_seed(call, out, *, seed):
    return redone(call, seed=seed % 65536 + 1) if seed else None


@sampler_fault
def sampler_leaves_an_odd_last_element(call, out, *, a, b):
    if out.size % 2 and out.size > 1 and a < 0 < b:
        out.reshape(-1)[-1] = 0
    return out


@fault("truncated_gaussian_random", "rejection")
def sampler_sorts_its_bounds(call):
    a, b = sorted((call.attrs["a"], call.attrs["b"]))
    return replace(call, attrs={**call.attrs, "a": a, "b": b})
