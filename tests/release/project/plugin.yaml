op: relu6
cases:
  - sweep: all
  - {name: worked, inputs: {x: {values: [-1, 2.5, 7]}}, expect: {out: [0, 2.5, 6]}}
---
op: weighted_sum
cases:
  - {name: rows, shape: 3x4, matrix: {axis: [0, -1]}}
