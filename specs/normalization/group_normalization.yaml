op: group_normalization
cases:
  - sweep: all
