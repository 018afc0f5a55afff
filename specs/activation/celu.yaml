op: celu
cases:
  - sweep: all
