op: equal
cases:
  - sweep: all
