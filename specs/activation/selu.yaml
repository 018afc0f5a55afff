op: selu
cases:
  - sweep: all
