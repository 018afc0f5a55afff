op: flatten
cases:
  - sweep: all
