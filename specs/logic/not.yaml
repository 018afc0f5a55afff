op: not
cases:
  - sweep: all
