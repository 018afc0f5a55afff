op: cast
cases:
  - sweep: all
