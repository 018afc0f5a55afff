# For a kernel that is 1% off, forward and backward.
op: neg
shape: 5
cases:
  - {name: rtol, tolerance: {rtol: 0.02}}
  - {name: atol, tolerance: {atol: 0.03}}
  - {name: ulp, dtype: float16, tolerance: {ulp: 32}}
  - {name: by-dtype, dtypes: [float32, float64], tolerance: {rtol: 1e-3, float64: {rtol: 0.02}}}
  - {name: by-check, tolerance: {float32: {rtol: 1e-3}, gradient: {rtol: 0.02}}}
  - name: nested
    dtypes: [float32, float64]
    tolerance: {rtol: 1e-3, float64: {output: {rtol: 0.02}}, gradient: {float32: {rtol: 0.02}}}
  - {name: none}
