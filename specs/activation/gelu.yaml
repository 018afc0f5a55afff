op: gelu
cases:
  - sweep: all
