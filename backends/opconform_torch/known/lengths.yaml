known:
  - case: ["reduce_l2/edge.squares-*", "lp_normalization/edge.squares-*"]
    check: output
    when: {device: cpu, compile: "false"}
    kind: defect
    reason: >-
      vector_norm, and so normalize, squares float32 elements without scaling them. The norm of [1e30, 1e30] is inf and
      that of [1e-30, 1e-30] is 0, though 1.41e30 and 1.41e-30 fit.
