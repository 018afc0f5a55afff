op: random_normal
cases:
  - sweep: all
