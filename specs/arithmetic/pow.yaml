op: pow
cases:
  - sweep: all
