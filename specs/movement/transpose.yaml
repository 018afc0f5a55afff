op: transpose
cases:
  - sweep: all
