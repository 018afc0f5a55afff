"""Mappings with forbidden pages on both sides, and the fault handler that watches them (guard.c)."""

import ctypes
import mmap
import os
from collections import defaultdict
from collections.abc import Mapping
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from dataclasses import dataclass
from pathlib import Path

import numpy as np

GUARD_SIZE = 1 << 20  # wide enough that an index which is wrong by a whole row still lands in it
SPARE_PAGES = 16  # mappings up to this size are kept for reuse: making one costs more than a small call
SPARES_OF_A_SIZE = 16

_mprotect = ctypes.CDLL(None, use_errno=True).mprotect
_mprotect.argtypes = (c_void_p, c_size_t, c_int)


class Arena:
    """`bytes`, at `address`, is a whole number of pages between two guards."""

    def __init__(self, pages: int) -> None:
        self.pages = pages
        mapping = mmap.mmap(-1, pages * mmap.PAGESIZE + 2 * GUARD_SIZE, flags=mmap.MAP_PRIVATE)
        whole = np.frombuffer(mapping, np.uint8)
        self.bytes = whole[GUARD_SIZE:-GUARD_SIZE]
        self.start = whole.ctypes.data
        self.address = self.start + GUARD_SIZE
        self.end = self.start + whole.size
        for guard in (self.start, self.end - GUARD_SIZE):
            if _mprotect(guard, GUARD_SIZE, 0):
                raise OSError(ctypes.get_errno(), f"cannot set a guard page: {os.strerror(ctypes.get_errno())}")


@dataclass(frozen=True)
class Touch:
    address: int
    is_write: bool


class _Region(ctypes.Structure):
    _fields_ = (("start", c_size_t), ("end", c_size_t), ("name", c_char_p))


class Guards:
    """Hands out arenas, and tells whether their guards were touched between `arm` and `disarm`."""

    def __init__(self, handler: Path) -> None:
        self._handler = ctypes.CDLL(str(handler))
        self._handler.opconform_disarm.restype = c_size_t
        self._spare: defaultdict[int, list[Arena]] = defaultdict(list)
        self._regions: list[ctypes.Array[_Region]] = []

    def take(self, size: int) -> Arena:
        pages = max(1, -(-size // mmap.PAGESIZE))
        return self._spare[pages].pop() if self._spare.get(pages) else Arena(pages)

    def give_back(self, arena: Arena) -> None:
        """Only an arena whose guards are untouched: the handler opens the pages that it catches."""
        if arena.pages <= SPARE_PAGES and len(self._spare[arena.pages]) < SPARES_OF_A_SIZE:
            self._spare[arena.pages].append(arena)

    def watch(self, arenas: Mapping[Arena, str]) -> None:
        listed = [_Region(arena.start, arena.end, name.encode()) for arena, name in arenas.items()]
        regions = (_Region * len(listed))(*listed)
        self._regions.append(regions)  # the handler may be reading an earlier list in another thread
        self._handler.opconform_watch(regions, len(regions))

    def arm(self) -> None:
        self._handler.opconform_arm()

    def disarm(self) -> Touch | None:
        is_write = c_int()
        address = self._handler.opconform_disarm(ctypes.byref(is_write))
        self._regions.clear()
        return Touch(address, bool(is_write.value)) if address else None
