op: batch_normalization
cases:
  - sweep: all
