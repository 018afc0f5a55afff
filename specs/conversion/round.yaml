op: round
cases:
  - sweep: all
