op: mish
cases:
  - sweep: all
