op: cos
cases:
  - sweep: all
