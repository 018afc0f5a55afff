op: scatter_elements
cases:
  - sweep: all
