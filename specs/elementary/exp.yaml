op: exp
cases:
  - sweep: all
