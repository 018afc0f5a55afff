"""Names the device behind a provider, and tells whether it is really the CPU."""

import ctypes
import struct
import sys
from typing import NamedTuple

from opconform_ort.provider import Provider, short_name

_CPU_PROVIDERS = ("cpu", "dnnl", "xnnpack", "acl")

_VK_INSTANCE_CREATE_INFO = 1
_VK_DEVICE_TYPE_CPU = 4
_VK_DEVICE_PROPERTIES = struct.Struct("16xI256s")  # deviceType and deviceName, after four other integers


class Device(NamedTuple):
    name: str
    is_software: bool = False


def runs_on_cpu(provider: Provider) -> bool:
    """Whether the provider makes no claim to a device."""
    return short_name(provider.name) in _CPU_PROVIDERS


def identify(provider: Provider) -> Device:
    kind = short_name(provider.name)
    if runs_on_cpu(provider):
        return Device("cpu")
    # WebGPU picks its adapter apart from the device that the runtime lists, which may be a GPU that it does not use.
    if kind == "webgpu" and sys.platform == "linux" and (adapters := _vulkan_devices()):
        hardware = [adapter for adapter in adapters if not adapter.is_software]
        return Device(" or ".join(adapter.name for adapter in hardware or adapters), is_software=not hardware)
    if provider.plugin_device is not None:
        listed = provider.plugin_device.device
        name = listed.metadata.get("Description") or f"{listed.vendor} {listed.type.name} {listed.device_id:#x}"
        return Device(name, is_software=listed.type.name == "CPU")
    index = provider.options.get("device_id", "0")
    model = _cuda_device_name(int(index)) if kind in ("cuda", "tensorrt") else None
    return Device(f"{model}, device {index}" if model else f"device {index}")


def _vulkan_devices() -> list[Device]:
    try:
        vulkan = ctypes.CDLL("libvulkan.so.1")
    except OSError:
        return []
    instance, count = ctypes.c_void_p(), ctypes.c_uint32(16)
    create_info = (ctypes.c_uint32 * 16)(_VK_INSTANCE_CREATE_INFO)
    if vulkan.vkCreateInstance(create_info, None, ctypes.byref(instance)):
        return []
    try:
        handles = (ctypes.c_void_p * count.value)()
        if vulkan.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), handles) < 0:
            return []
        devices = []
        for handle in handles[: count.value]:
            properties = (ctypes.c_uint64 * 256)()  # room for all of VkPhysicalDeviceProperties
            vulkan.vkGetPhysicalDeviceProperties(ctypes.c_void_p(handle), properties)
            kind, name = _VK_DEVICE_PROPERTIES.unpack_from(properties)
            devices.append(Device(name.partition(b"\0")[0].decode(errors="replace"), kind == _VK_DEVICE_TYPE_CPU))
        return devices
    finally:
        vulkan.vkDestroyInstance(instance, None)


def _cuda_device_name(index: int) -> str | None:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    device, name = ctypes.c_int(), ctypes.create_string_buffer(256)
    if driver.cuInit(0) or driver.cuDeviceGet(ctypes.byref(device), index):
        return None
    return None if driver.cuDeviceGetName(name, len(name), device) else name.value.decode(errors="replace")
