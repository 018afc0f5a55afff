op: pad
cases:
  - sweep: all
