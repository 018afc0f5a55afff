op: relu
dtype: float32
grad: false
cases:
  - name: lengths
    shapes: [8, 13, 16, 21, 64, 100, 256, 1003]
