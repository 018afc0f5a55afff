"""From ONNX's test cases and from models to specs."""
