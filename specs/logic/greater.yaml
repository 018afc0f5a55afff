op: greater
cases:
  - sweep: all
