op: erf
cases:
  - sweep: all
