op: hardmax
cases:
  - sweep: all
