op: div
cases:
  - sweep: all
