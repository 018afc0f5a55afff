op: one_hot
cases:
  - sweep: all
