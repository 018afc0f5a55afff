op: clip
cases:
  - sweep: all
