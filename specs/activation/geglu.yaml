op: geglu
cases:
  - sweep: all
