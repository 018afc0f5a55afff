op: conv_transpose
cases:
  - sweep: all
