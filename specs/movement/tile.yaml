op: tile
cases:
  - sweep: all
