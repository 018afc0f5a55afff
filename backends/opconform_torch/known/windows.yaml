known:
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
