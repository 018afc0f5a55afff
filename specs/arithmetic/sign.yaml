op: sign
cases:
  - sweep: all
