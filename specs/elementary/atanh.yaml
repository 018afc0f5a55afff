op: atanh
cases:
  - sweep: all
