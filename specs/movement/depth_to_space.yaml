op: depth_to_space
cases:
  - sweep: all
