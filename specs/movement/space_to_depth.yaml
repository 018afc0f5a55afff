op: space_to_depth
cases:
  - sweep: all
