known:
  - case: ["conv/edge.many-images*", "conv_transpose/edge.many-images*"]
    check: gradient
    when: {device: cpu, compile: "false"}
    kind: defect
    reason: >-
      The weight's 16-bit gradient is summed over the batch in the dtype, and so is the bias's in a dilated conv. For
      4,096 images of a single 1, with cotangents of 1, it is 2,048 in float16 and 256 in bfloat16, and should be 4,096.

  - case: "conv/edge.combined*[*float16,*"
    check: gradient
    intermittent: true
    max_ratio: 20
    when: {device: cpu, compile: "false"}
    kind: defect
    reason: >-
      The same sum over the batch, which with two images shows only where their gradients cancel.

  - case: ["lp_pool/edge.ceil[*", "lp_pool/edge.ceil-overhang[*"]
    check: [output, gradient]
    when: {device: cpu, compile: "false"}
    kind: defect
    reason: >-
      lp_pool is the mean of the powers times the size of the whole kernel, which overweights a window that ceil_mode
      cuts short. [3, 3, 3] with p=2 and a kernel of 2 ends in 4.24, where the documented sum over the window gives 3.

  - case: "lp_pool/edge.sum-overflows[float16,*"
    check: [output, gradient]
    when: {device: cpu, compile: "false"}
    kind: defect
    reason: >-
      The powers are kept in float16. [300, 300] with p=2 gives inf and a gradient of 0, though 424 fits.

  - case: "resize/edge.*same-length*[*mode=linear]"
    check: [output, gradient]
    when: {device: cpu, compile: "false"}
    kind: defect
    reason: >-
      Linear interpolation copies an axis whose length does not change, though scale_factor is documented to be used as
      given. [0, 1, 2, 3] at 1.2 comes back as it was, and should end in 2.417.

  - case: "resize/edge.same-lengths[*mode=cubic]"
    check: gradient
    when: {device: cpu, compile: "false"}
    kind: defect
    reason: >-
      Where no length changes, the bicubic backward kernel copies, and the forward kernel interpolates. [0, 1, 2, 3] at
      a scale of 1.2 ends in 2.513, whose gradient is given as [0, 0, 0, 1].
