op: quantize_linear
cases:
  - sweep: all
