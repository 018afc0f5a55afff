op: swiglu
cases:
  - sweep: all
