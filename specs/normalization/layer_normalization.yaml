op: layer_normalization
cases:
  - sweep: all
