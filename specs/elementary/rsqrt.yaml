op: rsqrt
cases:
  - sweep: all
