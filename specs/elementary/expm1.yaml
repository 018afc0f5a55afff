op: expm1
cases:
  - sweep: all
