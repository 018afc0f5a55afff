known:
  - case: neg/off[float32,5]
    backend: kernels.py:Faulty
    check: output
    max_ratio: 100.0
    reason: "Not diagnosed yet: output \"out\": 5 of 5 elements outside the allowance, worst at [0]: got 1.45433,
      expected 1.43993 (10 \xD7 allowed)"
  - case: neg/off[float32,5]
    backend: kernels.py:Faulty
    check: gradient
    variant: wrt=x
    max_ratio: 100.0
    reason: "Not diagnosed yet: the gradient of \"x\": 5 of 5 elements outside the allowance, worst at [3]: got 1.08475,
      expected 1.07401 (10 \xD7 allowed)"
  - case: abs/raises[float32,5]
    backend: kernels.py:Faulty
    check: output
    status: error
    reason: 'Not diagnosed yet: RuntimeError: out of scratch space'
  - case: sign/dies[float32,5]
    backend: kernels.py:Faulty
    check: output
    status: crash
    reason: 'Not diagnosed yet: its process exited with code 7'
