op: hard_sigmoid
cases:
  - sweep: all
