op: leaky_relu
cases:
  - {name: strided, shape: 3x5, layout: strided, attrs: {alpha: 0.25}}
  - {name: other-dtype, dtype: float64, shape: 3, grad: false}
---
op: non_zero
cases:
  - {name: allocated, inputs: {x: {values: [0, 2, 0, -1]}}}
---
op: pad
cases:
  - {name: attributes, shape: 3, attrs: {mode: edge, pads: [2, 1]}, grad: false}
---
op: norm
cases:
  - {name: type-error, dtype: int32, shape: 3, raises: TypeError}
  - {name: value-error, shape: 3, attrs: {axis: 1}, raises: ValueError}
---
op: abs
cases:
  - {name: failed, shape: 3, grad: false}
---
op: neg
cases:
  - {name: device-error, shape: 3, grad: false}
