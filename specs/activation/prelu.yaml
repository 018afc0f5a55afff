op: prelu
cases:
  - sweep: all
