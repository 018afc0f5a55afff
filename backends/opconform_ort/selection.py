"""Finds the provider that the options name, among the runtime's own and in plugin libraries."""

import difflib
import os
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from opconform import Unavailable
from opconform_ort.errors import message_of
from opconform_ort.installation import onnxruntime
from opconform_ort.options import NAMES, Options
from opconform_ort.provider import CPU, Provider, short_name

_ALIASES = {"trt": "tensorrt", "directml": "dml"}
_BUILDS = {
    "cuda": "'onnxruntime-gpu[cuda,cudnn]'",
    "tensorrt": "'onnxruntime-gpu[cuda,cudnn]'",
    "dml": "onnxruntime-directml",
    "openvino": "onnxruntime-openvino",
}
_SOFTWARE_ADAPTER = "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER"


def select(options: Options) -> Provider:
    """Raises Unavailable with the remedy."""
    wanted = options.provider and _ALIASES.get(short_name(options.provider), short_name(options.provider))
    built_in = _built_in()
    if options.library:
        return _from_library(options.library, wanted, options)
    wanted = wanted or "cpu"
    if wanted == "cpu":
        return _cpu(options)
    if wanted in built_in:
        device = {} if options.device_id is None else {"device_id": str(options.device_id)}
        return Provider(built_in[wanted], {**_provider_options(wanted, options), **device})
    if wanted == "webgpu":
        return _from_library(_webgpu_library(), wanted, options)
    raise Unavailable(_missing(wanted, str(options.provider), built_in))


@cache
def _built_in() -> dict[str, str]:
    """Read once, before any plugin is registered and joins the list."""
    return _by_short_name(onnxruntime().get_available_providers())


def _by_short_name(names: Iterable[str]) -> dict[str, str]:
    return {short_name(name): name for name in names}


def _cpu(options: Options) -> Provider:
    if unknown := next(iter(_provider_options("cpu", options)), None):
        raise Unavailable(f'there is no option "{unknown}" for {CPU}. Choose from {", ".join(NAMES)}.')
    if options.device_id:
        raise Unavailable(f"{CPU} has no device {options.device_id}. Name a provider too, such as provider=cuda.")
    return Provider(CPU)


def _provider_options(provider: str, options: Options) -> dict[str, str]:
    if provider == "cuda":
        return {**options.passed_on, "use_tf32": str(int(options.tf32))}
    if provider == "tensorrt":
        if not options.tf32:  # it has no option for this, but NVIDIA's libraries heed the variable
            os.environ["NVIDIA_TF32_OVERRIDE"] = "0"
    elif options.tf32:
        raise Unavailable("tf32 is an option of provider=cuda and provider=tensorrt alone.")
    return dict(options.passed_on)


def _missing(wanted: str, given: str, built_in: dict[str, str]) -> str:
    runtime = onnxruntime()
    known = _by_short_name(runtime.get_all_providers())
    has = f"onnxruntime {runtime.__version__} as installed has {', '.join(built_in.values())}"
    if wanted in _BUILDS:
        remedy = f"Replace it: pip uninstall -y onnxruntime && pip install {_BUILDS[wanted]}"
    elif wanted in known:
        remedy = "Install a build that has it, or load its plugin with library=PATH."
    else:
        hint = "".join(f' Did you mean "{close}"?' for close in difflib.get_close_matches(wanted, known, 1))
        return f'there is no provider "{given}".{hint} {has}. Load a plugin with library=PATH.'
    return f"{known.get(wanted, given)} is missing: {has}. {remedy}"


def _webgpu_library() -> Path:
    try:
        return Path(import_module("onnxruntime_ep_webgpu").get_library_path())
    except (ImportError, RuntimeError) as error:
        raise Unavailable(f"the WebGPU plugin is missing ({error}). Run: pip install onnxruntime-ep-webgpu") from None


def _from_library(library: Path, wanted: str | None, options: Options) -> Provider:
    offered = _register(library)
    names = _by_short_name(device.ep_name for device in offered)
    if not offered:
        software = f" To use a software Vulkan driver, set {_SOFTWARE_ADAPTER}=1." if "webgpu" in library.name else ""
        raise Unavailable(f"{library.name} finds no device. Check the device and its driver.{software}")
    if wanted is None and len(names) == 1:
        (wanted,) = names
    if wanted not in names:
        raise Unavailable(f"{library.name} provides {', '.join(names.values())}. Name one with provider=NAME.")
    assert wanted is not None
    devices = [device for device in offered if device.ep_name == names[wanted]]
    index = options.device_id or 0
    if index >= len(devices):
        raise Unavailable(f"{names[wanted]} has no device {index}. It lists {len(devices)}, counted from 0.")
    if index and wanted == "webgpu":
        raise Unavailable("WebGPU picks its own device. Steer it with powerPreference=low-power or high-performance.")
    return Provider(names[wanted], _provider_options(wanted, options), devices[index], library)


@cache
def _register(library: Path) -> list[Any]:
    """The OrtEpDevices that a library adds."""
    runtime = onnxruntime()
    if not hasattr(runtime, "register_execution_provider_library"):
        raise Unavailable(f"onnxruntime {runtime.__version__} loads no plugins. Run: pip install --upgrade onnxruntime")
    if not library.is_file():
        raise Unavailable(f"there is no file {library}.")
    before = len(runtime.get_ep_devices())
    try:
        runtime.register_execution_provider_library(library.stem, str(library))
    except Exception as error:
        raise Unavailable(
            f"onnxruntime {runtime.__version__} cannot load {library} as a provider: {message_of(error)}\n"
            "Check that it is a plugin made for this release, and that the libraries it needs are installed."
        ) from None
    return list(runtime.get_ep_devices()[before:])
