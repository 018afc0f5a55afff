op: conv
cases:
  - sweep: all
