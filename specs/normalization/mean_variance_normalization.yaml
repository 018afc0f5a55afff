op: mean_variance_normalization
cases:
  - sweep: all
