op: eye_like
cases:
  - sweep: all
