op: where
cases:
  - sweep: all
