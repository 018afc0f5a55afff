op: elu
cases:
  - sweep: all
