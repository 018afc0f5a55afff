op: acos
cases:
  - sweep: all
