op: unsqueeze
cases:
  - sweep: all
