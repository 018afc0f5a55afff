known:
  - case: ["huber_loss/edge.subnormal[float32,*", "norm/edge.subnormal[float32,*"]
    check: output
    when: {provider: webgpu}
    kind: limitation
    reason: >-
      Shaders treat float32 subnormals as zero, which WGSL permits. Sub(1e-39, 0) and Div(1e-39, 1e-5) give 0,
      where IEEE 754 gives 1e-39 and 1e-34.

  - case:
      - "concat/edge.17-parts[*"
      - "concat/edge.33-parts[*"
      - "concat/edge.65-parts[*"
      - "concat/edge.130-parts[*"
      - "concat/edge.300-parts[*"
    check: gradient
    status: error
    when: {provider: webgpu}
    kind: limitation
    reason: >-
      The gradient is a Split, whose shader binds the input and every output at once. It fails when they outnumber
      the device's storage buffers for one shader, which on lavapipe is 16. Concat works in batches, and has no limit.
