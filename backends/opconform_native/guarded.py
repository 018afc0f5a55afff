"""Memory in which a stray read or write shows: each tensor has canaries and guard pages on both sides."""

import ctypes
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.lib.array_utils import byte_bounds

from opconform import MemoryFault
from opconform_native.abi import Array
from opconform_native.memory import Memory
from opconform_native.pages import Arena, Guards, Touch

CACHE_LINE = 64
# Repeated, one is a NaN in all four float types, and the other a number small enough that adding to it shows.
NAN_BYTE, FINITE_BYTE = 0xFF, 0x40

# A tensor can abut only one of its guards, since they are whole pages. "as given" is the start, except that an
# argument keeps its offset within a cache line, so that a misaligned one stays so.
Placement: TypeAlias = Literal["as given", "start", "end"]


@dataclass(frozen=True)
class _Tenant:
    """A tensor that spans `arena.bytes[start:end]`. `original` is the array that it copies, if it is an argument."""

    name: str
    arena: Arena
    start: int
    end: int
    array: Array
    original: Array | None


class GuardedMemory(Memory):
    """An argument keeps its strides and the bytes between its elements. A result is filled with the byte `fill`."""

    def __init__(self, guards: Guards, placement: Placement, fill: int) -> None:
        super().__init__()
        self._guards = guards
        self._placement = placement
        self._fill = fill
        self._canary = FINITE_BYTE if placement == "end" else NAN_BYTE
        self._tenants: list[_Tenant] = []
        self._is_armed = False

    def place(self, name: str, array: Array) -> Array:
        span = _span(array)
        low = span.ctypes.data
        arena, start = self._room(span.size, misalignment(array) if self._placement == "as given" else 0)
        arena.bytes[start : start + span.size] = span
        first_element = start + (array.ctypes.data - low if span.size else 0)
        copy: Array = np.ndarray(array.shape, array.dtype, arena.bytes, first_element, array.strides)
        return self._admit(_Tenant(name, arena, start, start + span.size, copy, array))

    def allocate(self, name: str, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        size = math.prod(shape) * dtype.itemsize
        arena, start = self._room(size, 0)
        arena.bytes[start : start + size] = self._fill
        return self._admit(
            _Tenant(name, arena, start, start + size, np.ndarray(shape, dtype, arena.bytes, start), None)
        )

    @contextmanager
    def watched(self) -> Iterator[None]:
        self._watch_all()
        self._guards.arm()
        self._is_armed = True
        try:
            yield
        finally:
            self._is_armed = False
            touch = self._guards.disarm()
        if touch:
            tenants, self._tenants = self._tenants, []  # their guards may be open now, so none is reused
            culprit = next(tenant for tenant in tenants if tenant.arena.start <= touch.address < tenant.arena.end)
            raise MemoryFault(_stray_access(culprit, touch))
        for tenant in self._tenants:
            self._check_canaries(tenant)
            _check_unchanged(tenant)

    def release(self) -> None:
        """Ends the life of every array that was handed out."""
        while self._tenants:
            self._guards.give_back(self._tenants.pop().arena)

    def _room(self, size: int, offset: int) -> tuple[Arena, int]:
        arena = self._guards.take(size + offset)
        start = arena.bytes.size - size if self._placement == "end" else offset
        arena.bytes[:start] = arena.bytes[start + size :] = self._canary
        return arena, start

    def _admit(self, tenant: _Tenant) -> Array:
        self._tenants.append(tenant)
        if self._is_armed:
            self._watch_all()
        return tenant.array

    def _watch_all(self) -> None:
        self._guards.watch({tenant.arena: tenant.name for tenant in self._tenants})

    def _check_canaries(self, tenant: _Tenant) -> None:
        for start, end in ((0, tenant.start), (tenant.end, tenant.arena.bytes.size)):
            canaries = tenant.arena.bytes[start:end]
            if canaries.tobytes() != bytes([self._canary]) * canaries.size:
                address = tenant.arena.address + start + int(np.argmax(canaries != self._canary))
                raise MemoryFault(_stray_access(tenant, Touch(address, is_write=True)))


def misalignment(array: Array) -> int:
    return byte_bounds(bits(array))[0] % CACHE_LINE if array.size else 0


def bits(array: Array) -> Array:
    """For comparisons in which a NaN equals itself, and the two zeros differ."""
    return array.view(f"u{array.itemsize}")


def first_index(mask: Array) -> tuple[int, ...]:
    return tuple(int(index) for index in np.unravel_index(np.argmax(mask), mask.shape))


def _span(array: Array) -> Array:
    """The bytes from an array's lowest address to its highest."""
    if array.size == 0:
        return np.empty(0, np.uint8)
    low, high = byte_bounds(bits(array))
    return np.frombuffer(memoryview((ctypes.c_char * (high - low)).from_address(low)), np.uint8)


def _stray_access(tenant: _Tenant, touch: Touch) -> str:
    element = (touch.address - tenant.arena.address - tenant.start) // tenant.array.itemsize
    elements = (tenant.end - tenant.start) // tenant.array.itemsize
    side = "before the start" if element < 0 else "past the end"
    return (
        f"the kernel {'wrote' if touch.is_write else 'read'} {side} of {tenant.name}: "
        f"at element {element}, where its memory holds {elements}"
    )


def _check_unchanged(tenant: _Tenant) -> None:
    before, after = tenant.original, tenant.array
    if before is None or np.array_equal(tenant.arena.bytes[tenant.start : tenant.end], _span(before)):
        return
    changed = bits(before) != bits(after)
    if not changed.any():
        raise MemoryFault(f"the kernel wrote between the elements of {tenant.name}, which is strided")
    index = first_index(changed)
    raise MemoryFault(
        f"the kernel changed {np.count_nonzero(changed)} of {changed.size} elements of {tenant.name}, "
        f"first at {list(index)}: from {before[index]} to {after[index]}"
    )
