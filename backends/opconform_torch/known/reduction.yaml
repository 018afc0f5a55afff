known:
  - case: "reduce_log_sum_exp/edge.offset*[*"
    check: gradient
    when: {device: cpu, compile: "false"}
    kind: defect
    reason: >-
      The gradient is exp(x - y) of the rounded output y, so its error grows with the size of x. logsumexp([1e8, 1e8])
      in float32, or of [2048, 2048] in float16, has the gradient [1, 1], where a softmax sums to 1.

  - case:
      - "reduce_log_sum_exp/edge.largest[*float16,*"
      - "reduce_log_sum_exp/edge.any-size[*float16,*"
      - "reduce_log_sum_exp/edge.big[*float16,*"
      - "reduce_log_sum_exp/edge.all-huge[*float16,*"
      - "reduce_log_sum_exp/edge.cancelling[*float16,*"
      - "reduce_log_sum_exp/edge.long[*float16,*"
    check: gradient
    intermittent: true
    when: {device: cpu, compile: "false"}
    kind: defect
    reason: >-
      The same use of the rounded output, which in 16 bits shows at ordinary sizes.

  - case:
      - "log_cum_sum_exp/edge.masked-lowest[*"
      - "log_cum_sum_exp/edge.big[*"
      - "log_cum_sum_exp/edge.any-size[*"
      - "log_cum_sum_exp/edge.all-huge[*"
    check: gradient
    intermittent: true
    when: {device: cpu, compile: "false"}
    kind: defect
    reason: >-
      The backward formula subtracts the output from the logarithm of the cotangent, which a large output swamps.
      logcumsumexp([1e8]) in float32 is the identity, yet a cotangent of 0.5 comes back as 1.

  - case: ["reduce_prod/edge.rise-and-fall[float16,*", "reduce_prod/edge.fall-and-rise[float16,*"]
    check: [output, gradient]
    when: {device: cpu, compile: "false"}
    kind: defect
    reason: >-
      The running product is kept in float16. The product of [300, 300, 0.01] is inf, though 900 fits.

  - case:
      - "reduce_prod/edge.subnormal[float16,*"
      - "reduce_prod/edge.largest[float16,*"
      - "reduce_prod/edge.small[float16,*"
      - "reduce_prod/edge.attrs-small[float16,*"
      - "cum_prod/edge.subnormal[float16,*"
      - "cum_prod/edge.largest[float16,*"
      - "cum_prod/edge.small[float16,*"
      - "cum_prod/edge.attrs-small[float16,*"
    check: gradient
    intermittent: true
    when: {device: cpu, compile: "false"}
    kind: defect
    reason: >-
      The gradient is the stored product divided by each factor, so it is lost where that product underflows. That of
      prod([1e-4, 1e-4]) in float16 is [0, 0], and should be [1e-4, 1e-4].

  - case: "reduce_l2/edge.subnormal[float16,*"
    check: gradient
    when: {device: cpu, compile: "false"}
    kind: limitation
    reason: >-
      The gradient divides by the stored norm, which has few digits when it is subnormal. That of the norm of [6e-8,
      6e-8] in float16 is [1, 1], and should be [0.707, 0.707].
