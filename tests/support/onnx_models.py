"""Small ONNX models, from ONNX's text syntax."""

import onnx
import onnx.parser


def model_of(graph, opset=17, imports=""):
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : {opset}{imports}]>\n{graph}')


def saved(folder, graph, opset=17, imports="", name="model.onnx"):
    onnx.save(model_of(graph, opset, imports), folder / name)
    return folder / name
