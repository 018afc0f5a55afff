known:
  - case: "space_to_depth/edge.empty-*"
    check: output
    when: {device: cpu, compile: "false"}
    kind: defect
    reason: >-
      pixel_unshuffle returns an empty input as it is. Shape [0, 1, 2, 2] with a factor of 2 stays so, where the
      documented shape is [0, 4, 1, 1].

  - case: ["depth_to_space/edge.empty-*", "space_to_depth/edge.empty-*"]
    check: gradient
    status: error
    when: {device: cpu, compile: "false"}
    kind: defect
    reason: >-
      The same wrong shape, since pixel_unshuffle is also the backward kernel of pixel_shuffle. For shape [0, 4, 1, 1],
      autograd raises that the gradient is invalid.

  - case: "slice/edge.far-step[*9223372036854775807)]"
    check: [output, gradient]
    status: [fail, error]
    when: {device: cpu, compile: "false"}
    kind: defect
    reason: >-
      The length of a slice is rounded up by adding the step, which overflows. arange(7)[2::2**63 - 1] is empty, and
      should be [2].

  - case: "range/edge.span-overflows*[int64]"
    check: output
    when: {device: cpu, compile: "false"}
    kind: defect
    reason: >-
      The distance to the end overflows int64. arange(-2**63, 2**63 - 1, 2**61) is empty, and should have 8 elements.
