op: grid_sample
cases:
  - sweep: all
