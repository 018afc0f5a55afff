op: size
cases:
  - sweep: all
