op: rms_normalization
cases:
  - sweep: all
