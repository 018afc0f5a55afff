op: relu
cases:
  - sweep: all
