op: thresholded_relu
cases:
  - sweep: all
