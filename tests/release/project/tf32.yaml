op: mat_mul
dtype: float32
cases:
  - {name: square, shape: 8x8}
  - {name: deep, inputs: {a: {shape: 5x64}, b: {shape: 64x7}}}
