op: huber_loss
dtypes: [float32, float64]
grad: false
cases:
  - name: lengths
    shapes: [3, 8, 13, 16, 20, 24, 31, 4x16, 5x12, 64]
---
op: norm
dtypes: [float16, float32]
cases:
  - name: rows
    shapes: [2x8, 3x5]
    attrs: {axis: 1}
---
op: concat
dtype: float32
grad: false
attrs: {axis: 0}
cases:
  - {name: parts, shapes: [2x3, 4x1, 0x3, 2x0]}
  - {name: later, shape: 5, skip: waits for a kernel}
---
op: truncated_gaussian_random
dtype: float32
cases:
  - {name: unit, attrs: {shape: [20000], seed: 1}}
---
op: has_inf
cases:
  - {name: plain, dtypes: [bfloat16, float32], shape: 4}
---
op: has_nan
dtype: float32
cases:
  - {name: last, inputs: {x: {values: [1, 2, nan]}}}
  - {name: none, inputs: {x: {values: [1, 2, 3]}}}
