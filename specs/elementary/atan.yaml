op: atan
cases:
  - sweep: all
