op: mod
cases:
  - sweep: all
