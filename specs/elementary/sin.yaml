op: sin
cases:
  - sweep: all
