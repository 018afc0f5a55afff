"""The faults and the styles by name. "In 16 bits" means in float16 and bfloat16."""

from typing import NamedTuple


class Fault(NamedTuple):
    """`check` must fail. A fault in the output also reaches the gradient, where backward reuses the faulty step."""

    op: str
    check: str
    description: str


class Style(NamedTuple):
    op: str
    description: str


FAULTS = {
    # Wrong logic that small shapes do not reach, or hardly.
    "attention-no-rescale": Fault(
        "attention", "output", "the accumulator is not rescaled when a later block of 64 keys raises the maximum"
    ),
    "attention-causal-within-block": Fault(
        "attention", "output", "the causal mask uses a key's index within its block of 64"
    ),
    "attention-mask-first-block": Fault("attention", "output", "the mask is read only for the first 64 keys"),
    "attention-head-of-128": Fault("attention", "output", "scores use only the first 128 elements of a head"),
    "attention-merge-without-maxima": Fault(
        "attention", "output", "splits of 256 keys are merged without their partial maxima"
    ),
    "attention-zeros-when-long": Fault("attention", "output", "the output is all zeros when there are over 512 keys"),
    "mat-mul-offset-wraps": Fault("mat_mul", "output", "the offset into a matrix of a wraps at 65536"),
    "gemm-c-per-split": Fault("gemm", "output", "beta * C is added once for each K split of 512"),
    "conv-first-tile-bias": Fault("conv", "output", "every tile of 64 output channels reads the first tile's bias"),
    "cum-sum-short-carry": Fault(
        "cum_sum", "output", "the exclusive carry omits the last element of the previous block of 256"
    ),
    "cross-entropy-int16-labels": Fault("softmax_cross_entropy_loss", "output", "labels are held in int16"),
    "layer-norm-drops-partial-tile": Fault(
        "layer_normalization", "gradient", "the weight gradient drops rows after the last full tile of 32"
    ),
    "rotary-16-bit-positions": Fault("rotary_embedding", "output", "positions are held in the 16-bit float dtype"),
    # Lost accuracy.
    "softmax-too-large": Fault("softmax", "output", "the output is 2% too large in 16 bits"),
    "attention-scale-too-large": Fault("attention", "output", "the scale is 2% too large in 16 bits"),
    "rms-norm-16-bit-between-tiles": Fault(
        "rms_normalization", "gradient", "the weight gradient is accumulated in 16 bits between tiles of 32 rows"
    ),
    "mat-mul-16-bit-partial-sums": Fault("mat_mul", "output", "partial sums are kept in 16 bits between K tiles of 64"),
    "mat-mul-tf32": Fault("mat_mul", "output", "float32 operands are rounded to TF32 when K >= 1024"),
    "softmax-16-bit-denominator": Fault(
        "softmax", "output", "the denominator is accumulated in 16 bits between blocks of 256"
    ),
    "layer-norm-16-bit-variance": Fault(
        "layer_normalization", "output", "the variance is accumulated in 16 bits between blocks of 64"
    ),
    "reduce-sum-16-bit-atomics": Fault(
        "reduce_sum", "output", "sums of blocks of 256 are added to the output in 16 bits"
    ),
    "cum-sum-16-bit-carry": Fault("cum_sum", "output", "the carry between blocks of 256 is kept in 16 bits"),
    "conv-16-bit-partial-sums": Fault("conv", "output", "partial sums are kept in 16 bits between tiles of 64 taps"),
    "cross-entropy-16-bit-logsumexp": Fault(
        "softmax_cross_entropy_loss", "gradient", "backward uses a log-sum-exp saved in 16 bits"
    ),
    # Slips in Triton kernels that a worst-case bound hides in bfloat16 at the sizes of models.
    "rms-norm-no-projection": Fault("rms_normalization", "gradient", "the input's gradient omits the projection term"),
    "rms-norm-16-bit-between-rows": Fault(
        "rms_normalization", "gradient", "the weight gradient is accumulated in 16 bits, row by row"
    ),
    "rms-norm-drops-last-rows": Fault("rms_normalization", "gradient", "the weight gradient omits the last 16 rows"),
    "cross-entropy-zero-padding": Fault(
        "softmax_cross_entropy_loss", "output", "the padding of the last block of 1,024 is loaded as 0, not −inf"
    ),
    "attention-future-token": Fault("attention", "output", "causal rows from 256 on see one future token"),
    # As in liger-kernel 0.8.7, with smaller blocks.
    "cross-entropy-leading-masked-block": Fault(
        "softmax_cross_entropy_loss", "output", "a first block of 1,024 that is all −inf gives NaN"
    ),
    "softmax-leading-masked-block": Fault("softmax", "output", "a first block of 1,024 that is all −inf gives NaN"),
}

STYLES = {
    # The plain kernels, which round once.
    "attention": Style("attention", "an online softmax over blocks of 64 keys, in splits of 256"),
    "mat-mul": Style("mat_mul", "K tiles of 64"),
    "gemm": Style("gemm", "K tiles of 64, in splits of 512"),
    "conv": Style("conv", "tiles of 64 taps"),
    "softmax": Style("softmax", "an online denominator over blocks of 256"),
    "log-softmax": Style("log_softmax", "an online denominator over blocks of 256"),
    "layer-norm": Style("layer_normalization", "two passes over blocks of 64"),
    "rms-norm": Style("rms_normalization", "squares are summed in blocks of 64"),
    "cross-entropy": Style("softmax_cross_entropy_loss", "an online denominator over blocks of 1,024"),
    "cum-sum": Style("cum_sum", "blocks of 256 with a carry"),
    "reduce-sum": Style("reduce_sum", "blocks of 256"),
    "reduce-mean": Style("reduce_mean", "blocks of 256, divided by the count"),
    "rotary": Style("rotary_embedding", "both products stay in float32"),
    # Other correct ways to round.
    "attention-flash": Style(
        "attention", "probabilities are cast to the dtype for the second product, as in FlashAttention"
    ),
    "attention-eager": Style(
        "attention", "scores, scaling, mask and probabilities each round to the dtype, as in Hugging Face"
    ),
    "attention-exp2": Style("attention", "log2(e) is folded into the scores, and exp2 is used"),
    "attention-scaled-query": Style("attention", "the query is scaled, and rounded to the dtype, before the product"),
    "mat-mul-in-order": Style("mat_mul", "one float32 accumulator takes the products in order"),
    "mat-mul-pairwise": Style("mat_mul", "float32 partial products of 128 are added pairwise"),
    "gemm-rounded-product": Style("gemm", "the scaled product is rounded to the dtype before C is added"),
    "conv-rounded-before-bias": Style(
        "conv", "the result is rounded to the dtype before the bias is added, as with cuDNN"
    ),
    "softmax-exp2": Style("softmax", "exp2 of (x - max) * log2(e), times the reciprocal of the sum"),
    "softmax-rounded-output": Style("softmax", "backward uses the output as rounded to the dtype, as in PyTorch"),
    "log-softmax-minus-logsumexp": Style("log_softmax", "x - logsumexp(x)"),
    "layer-norm-welford": Style("layer_normalization", "Welford's update in 32 lanes, merged by Chan's formula"),
    "rms-norm-llama": Style(
        "rms_normalization", "the normalised value is cast to the dtype before the weight, as in Llama"
    ),
    "cross-entropy-rounded-log-probabilities": Style(
        "softmax_cross_entropy_loss", "log-probabilities are rounded to the dtype between two kernels"
    ),
    "cum-sum-in-order": Style("cum_sum", "one float32 accumulator runs along the line"),
    "reduce-sum-in-order": Style("reduce_sum", "one float32 accumulator takes the elements in order"),
    "reduce-mean-reciprocal": Style("reduce_mean", "a pairwise float32 sum times the reciprocal of the count"),
    "rotary-rounded-products": Style("rotary_embedding", "each product is rounded to the dtype, as in Hugging Face"),
}


# Where a style really goes wrong, on extreme values.
REALLY_WRONG = {
    # At the largest float, the log-sum-exp absorbs the logarithm of the sum, which gives 0 for log(1/19).
    ("log-softmax-minus-logsumexp", "log_softmax/edge.largest"),
    # The squared difference of two elements overflows, although their squared distances from the mean do not.
    ("layer-norm-welford", "layer_normalization/edge.any-size"),
}
