op: swish
cases:
  - sweep: all
