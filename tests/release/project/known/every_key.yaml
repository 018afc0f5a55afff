known:
  - case: "neg/off[float??,*]"
    backend: kernels.py:Faulty
    check: output
    status: fail
    versions: ">=2,<3"
    when: {provider: cpu}
    max_ratio: 20
    kind: defect
    reason: The kernel is 1% off.
  - case: ["neg/*", "sub/*"]
    backend: [numpy, kernels.py:Faulty]
    check: [gradient, distribution, rejection]
    variant: ["wrt=*", other]
    versions: "2.5"
    when: {provider: [cuda, cpu]}
    kind: limitation
    reason: So is its backward kernel.
  - {case: "abs/*", status: error, reason: The kernel raises.}
  - {case: "sign/dies[float32,5]", status: [crash, timeout], reason: The kernel exits.}
  - {case: "relu/*", intermittent: true, reason: It fails now and then.}
