op: tan
cases:
  - sweep: all
