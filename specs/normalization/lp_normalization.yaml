op: lp_normalization
cases:
  - sweep: all
