op: neg
cases:
  - sweep: all
