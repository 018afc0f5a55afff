"""The layers of neural networks: products, windows, attention and resampling."""
