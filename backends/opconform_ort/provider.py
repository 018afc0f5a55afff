"""An execution provider, set up so that a model either runs on it whole or does not load."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from opconform_ort.installation import onnxruntime

CPU = "CPUExecutionProvider"


def short_name(name: str) -> str:
    """cuda for CUDAExecutionProvider."""
    return name.lower().replace("_", "").removesuffix("executionprovider")


@dataclass(frozen=True)
class Provider:
    """`plugin_device` is the OrtEpDevice of a provider that came from a library, and None for a built-in one."""

    name: str
    options: Mapping[str, str] = field(default_factory=dict)
    plugin_device: Any = None
    plugin_library: Path | None = None

    @property
    def is_cpu(self) -> bool:
        return self.name == CPU

    def open(self, model: bytes, settings: Any, *, share_with_cpu: bool = False) -> Any:
        """An InferenceSession. Left alone, the runtime moves to the CPU at three points; each is closed here."""
        if not self.is_cpu and not share_with_cpu:
            settings.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        listed = None
        if self.plugin_device is None:
            listed = [(self.name, dict(self.options))]
        else:
            settings.add_provider_for_devices([self.plugin_device], dict(self.options))
        session = onnxruntime().InferenceSession(model, settings, providers=listed, enable_fallback=0)
        session.disable_fallback()
        return session
