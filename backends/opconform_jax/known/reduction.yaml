known:
  - case: ["reduce_max/edge.nan[float32,37x131,*", "reduce_max/edge.nan[float32,131x37,*"]
    check: output
    when: {device: cpu}
    kind: defect
    reason: >-
      From 4,096 elements on, XLA hands the reduction to YNNPACK, and NaN is lost. jax.numpy.max of a NaN and 4,095
      zeros is 0, and of zeros and then a NaN is -inf, in float32 and float64. It should be NaN, as it is with one zero
      fewer and in NumPy.
