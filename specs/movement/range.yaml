op: range
cases:
  - sweep: all
