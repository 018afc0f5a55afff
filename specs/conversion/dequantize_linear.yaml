op: dequantize_linear
cases:
  - sweep: all
