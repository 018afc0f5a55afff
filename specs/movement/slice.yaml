op: slice
cases:
  - sweep: all
