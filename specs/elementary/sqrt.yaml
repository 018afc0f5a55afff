op: sqrt
cases:
  - sweep: all
