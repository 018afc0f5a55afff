op: random_uniform
cases:
  - sweep: all
