op: sub
cases:
  - sweep: all
