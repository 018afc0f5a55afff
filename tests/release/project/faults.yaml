op: relu
cases:
  - {name: right, shape: 5, grad: false, tags: quick}
  - {name: right, shape: 500, grad: false, tags: [quick, large]}
---
op: neg
cases:
  # With a tolerance, error over allowance is 10 whatever the rules for allowances are.
  - {name: "off", shape: 5, tolerance: {rtol: 1e-3}, tags: quick}
---
op: abs
cases:
  - {name: raises, shape: 5, grad: false}
---
op: sign
cases:
  - {name: dies, shape: 5, grad: false}
---
op: exp
cases:
  - {name: missing, shape: 5, grad: false}
