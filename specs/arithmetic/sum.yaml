op: sum
cases:
  - sweep: all
