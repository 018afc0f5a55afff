op: squeeze
cases:
  - sweep: all
