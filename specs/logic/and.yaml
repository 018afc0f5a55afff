op: and
cases:
  - sweep: all
