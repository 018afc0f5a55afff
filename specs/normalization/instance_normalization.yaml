op: instance_normalization
cases:
  - sweep: all
