op: reshape
cases:
  - sweep: all
