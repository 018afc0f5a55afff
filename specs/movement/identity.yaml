op: identity
cases:
  - sweep: all
