known:
  - case:
      - "reduce_max/edge.nan[float32,37x131,*"
      - "reduce_max/edge.nan[float32,131x37,*"
      - "reduce_max/edge.long-whole-nan[float32,*"
      - "reduce_max/edge.long-whole-nan[float64,*"
      - "reduce_min/edge.nan[float32,37x131,*"
      - "reduce_min/edge.nan[float32,131x37,*"
      - "reduce_min/edge.long-whole-nan[*"
    check: output
    when: {device: cpu}
    kind: defect
    reason: >-
      From 4,096 elements on, XLA hands the reduction to YNNPACK, and NaN is lost. jax.numpy.max of a NaN and 4,095
      zeros is 0, and of zeros and then a NaN is -inf, in float32 and float64. It should be NaN, as it is with one zero
      fewer and in NumPy. jax.numpy.min loses it too, and in 16 bits as well.

  - case: "reduce_log_sum_exp/edge.count[*"
    check: output
    when: {device: cpu}
    kind: defect
    reason: >-
      The sum of exponentials is rounded to float16 before its logarithm is taken. logsumexp of 70,000 zeros is inf,
      though 11.16 fits.

  - case: ["cum_sum/edge.*[float16,*", "cum_sum/edge.*[bfloat16,*"]
    check: [output, gradient]
    intermittent: true
    when: {device: cpu}
    kind: limitation
    reason: >-
      The partial sums of a 16-bit scan are kept in 16 bits, so each addition rounds. cumsum of float16 [2048, 1, 1]
      ends in 2048, where a float32 accumulator gives 2050. JAX does not say how wide it accumulates.
