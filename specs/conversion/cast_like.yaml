op: cast_like
cases:
  - sweep: all
