"""A call as a model file, and the few lines that run it with onnxruntime alone."""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

import onnx

from opconform import OutputInfo, Reproducer
from opconform_ort import dtypes
from opconform_ort.dtypes import Array
from opconform_ort.loader import LEVEL_NAMES
from opconform_ort.options import Options
from opconform_ort.provider import Provider
from opconform_ort.session import Feeds

_MODEL = "model.onnx"
_INHERITED_VARIABLES = ("NVIDIA_TF32_OVERRIDE", "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER")
_RUN_BFLOAT16 = """\
    # The binding has no bfloat16 of its own.
    feeds = {name: np.asarray(array, order="C") for name, array in feeds.items()}
    values = {
        name: ort.OrtValue.ortvalue_from_numpy_with_onnx_type(array.view(np.uint16), 16)
        if array.dtype == ml_dtypes.bfloat16
        else ort.OrtValue.ortvalue_from_numpy(array)
        for name, array in feeds.items()
    }
    results = []
    for value in session.run_with_ort_values([output.name for output in session.get_outputs()], values):
        is_bfloat16 = value.element_type() == 16
        results.append(np.empty(value.shape(), ml_dtypes.bfloat16) if is_bfloat16 else value.numpy().copy())
        if is_bfloat16 and results[-1].size:
            ctypes.memmove(results[-1].ctypes.data, value.data_ptr(), results[-1].nbytes)
    return results"""


def write_reproducer(
    model: bytes,
    feeds: Feeds,
    arguments: Mapping[str, Sequence[Any]],
    outputs: Sequence[OutputInfo],
    provider: Provider,
    options: Options,
    *,
    is_seeded: bool,
) -> Reproducer:
    """`arguments` holds the lists that `run` takes, by the names of its parameters."""
    given = {id(array): f"{name}[{place}]" for name, arrays in arguments.items() for place, array in enumerate(arrays)}
    entries = [f'        "{name}": {given.get(id(array)) or _literal(array)},' for name, array in feeds.items()]
    has_bfloat16 = "bfloat16" in [*(it.dtype.name for it in feeds.values()), *(it.dtype.name for it in outputs)]
    inherited = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
    environment = {"ORT_DISABLE_TELEMETRY": "1", **inherited}
    lines = [
        *(["import ctypes", "import ml_dtypes"] if has_bfloat16 else []),
        *([] if is_seeded else ["import functools"]),
        "import os",
        "from pathlib import Path",
        "",
        *(f"os.environ.setdefault({name!a}, {value!a})" for name, value in environment.items()),
        "import onnxruntime as ort",
        *_registration(provider),
        "",
        "",
        "# A seeded node gives other numbers on its second run, so no session is kept."
        if is_seeded
        else "@functools.cache",
        "def load():",
        *(f"    {line}" for line in _loading(provider, options)),
        "",
        "",
        f"def run({', '.join(arguments)}):",
        "    session = load()",
        "    feeds = {",
        *entries,
        "    }",
        _RUN_BFLOAT16 if has_bfloat16 else "    return session.run(None, feeds)",
    ]
    return Reproducer("\n".join(lines), {_MODEL: _with_output_types(model, outputs)})


def _registration(provider: Provider) -> list[str]:
    if provider.plugin_device is None:
        return []
    return [f'ort.register_execution_provider_library("plugin", {str(provider.plugin_library)!a})']


def _loading(provider: Provider, options: Options) -> list[str]:
    lines = [
        "settings = ort.SessionOptions()",
        f"settings.graph_optimization_level = ort.GraphOptimizationLevel.{LEVEL_NAMES[options.optimize]}",
        f"settings.intra_op_num_threads = {options.threads}",
        "settings.enable_cpu_mem_arena = False",
    ]
    if not provider.is_cpu:
        lines.append('settings.add_session_config_entry("session.disable_cpu_ep_fallback", "1")')
    listed = f"[({provider.name!a}, {dict(provider.options)!a})]"
    if provider.plugin_device is not None:
        listed = "None"
        lines += [
            f"devices = [device for device in ort.get_ep_devices() if device.ep_name == {provider.name!a}]",
            f"settings.add_provider_for_devices([devices[{options.device_id or 0}]], {dict(provider.options)!a})",
        ]
    return [
        *lines,
        f'model = Path(__file__).with_name("{_MODEL}").read_bytes()',
        f"session = ort.InferenceSession(model, settings, providers={listed}, enable_fallback=0)",
        "session.disable_fallback()",
        "return session",
    ]


def _literal(array: Array) -> str:
    name = dtypes.name_of(array.dtype)
    dtype = {"bfloat16": "ml_dtypes.bfloat16", "bool": "np.bool_"}.get(name, f"np.{name}")
    if not math.prod(array.shape):
        return f"np.zeros({array.shape}, {dtype})"
    return f"np.array({(array.astype(float) if name == 'bfloat16' else array).tolist()}, {dtype})"


def _with_output_types(model: bytes, outputs: Sequence[OutputInfo]) -> bytes:
    """The runtime needs none, but ONNX's checker does. The lengths are left open."""
    parsed = onnx.ModelProto.FromString(model)
    for declared, info in zip(parsed.graph.output, outputs, strict=False):
        if info.shape is not None:
            code = dtypes.CODES[dtypes.name_of(info.dtype)]
            declared.type.CopyFrom(onnx.helper.make_tensor_type_proto(code, [None] * len(info.shape)))
    return bytes(parsed.SerializeToString())
