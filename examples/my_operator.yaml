op: soft_cap
cases:
  - sweep: all
