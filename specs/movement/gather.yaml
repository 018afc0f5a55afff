op: gather
cases:
  - sweep: all
