op: resize
cases:
  - sweep: all
