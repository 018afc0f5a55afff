op: trilu
cases:
  - sweep: all
