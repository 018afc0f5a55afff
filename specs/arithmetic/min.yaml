op: min
cases:
  - sweep: all
