op: gather_elements
cases:
  - sweep: all
