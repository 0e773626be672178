"""A pipeline's arrays and files, as rows along the first axis."""

import ctypes
import itertools
import math
import operator
import os
import stat
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from braid._command import StrPath
from braid._host_arrays import HostArray, checked_array, checked_dtype

_FOR_NPY = "numpy.lib.format.open_memmap(path, mode) for a .npy file"


@dataclass(frozen=True)
class File:
    """A file of raw rows with no header, in C order and this machine's byte order, as a pipeline's input or output.

    An output takes its length from the inputs, and replaces the old file only once the whole run has succeeded.
    """

    path: StrPath
    dtype: DTypeLike
    row_shape: int | tuple[int, ...] = ()


class Rows:
    """One checked input or output. `length` is None for an output file."""

    def __init__(self, given: object, name: str, *, is_output: bool) -> None:
        self.name = name
        self.is_output = is_output
        self.place: HostArray | File
        if isinstance(given, str | os.PathLike):
            raise TypeError(f"{name} is a bare path. Pass braid.File(path, dtype) for raw data, or {_FOR_NPY}")
        if isinstance(given, File):
            if "\0" in os.fsdecode(given.path):
                raise ValueError(f"{name} has a null byte in its path")
            if os.fsdecode(given.path).endswith((".npy", ".npz")):
                raise ValueError(f"{name} is a braid.File, which is raw data with no header. Pass {_FOR_NPY}")
            self.place, self.dtype = given, checked_dtype(given.dtype, name)
            self.row_shape = tuple(operator.index(extent) for extent in np.atleast_1d(given.row_shape))
        else:
            self.place = checked_array(given, name, is_output=is_output)
            self.dtype, self.row_shape = self.place.dtype, self.place.shape[1:]
            if self.place.ndim == 0:
                raise ValueError(f"{name} has no axis to be cut along")
        if any(extent <= 0 for extent in self.row_shape):
            raise ValueError(f"{name} has rows of the shape {self.row_shape}, which hold nothing")
        self.row_bytes = math.prod(self.row_shape) * self.dtype.itemsize
        self.length = self._file_length(self.place) if isinstance(self.place, File) else len(self.place)

    def _file_length(self, file: File) -> int | None:
        if self.is_output and not os.path.exists(file.path):
            return None
        status = os.stat(file.path)
        if not stat.S_ISREG(status.st_mode):
            raise ValueError(f"{self.name} is not a regular file")
        if not self.is_output and status.st_size % self.row_bytes != 0:
            raise ValueError(
                f"{self.name} has {status.st_size} bytes, which is no whole number of rows of {self.row_bytes}"
            )
        return None if self.is_output else status.st_size // self.row_bytes

    @property
    def is_strided(self) -> bool:
        return not isinstance(self.place, File) and not self.place.flags.c_contiguous

    def for_core(self) -> tuple[tuple[int, int] | bytes | Callable[[int, int], int], int]:
        if isinstance(self.place, File):
            return os.fsencode(self.place.path), self.row_bytes
        if self.is_strided:
            return self._mover(self.place), self.row_bytes
        return (self.place.ctypes.data, self.place.nbytes), self.row_bytes

    def _mover(self, array: HostArray) -> Callable[[int, int], int]:
        """A source or a sink, which moves the next rows between the array and pinned memory."""
        done = 0

        def move(address: int, count: int) -> int:
            nonlocal done
            rows = array[done : done + count]
            done += len(rows)
            # The pinned memory gets no name, since a traceback would keep that after it is freed.
            if self.is_output:
                np.copyto(rows, _array_at(address, rows))
            else:
                np.copyto(_array_at(address, rows), rows)
            return len(rows)

        return move

    def file_read_or_mapped(self) -> tuple[Any, range] | None:
        """The file's path and the bytes in it that may be touched. An output `File` is a new file, and so has none."""
        if isinstance(self.place, File):
            return None if self.is_output else (self.place.path, range(os.path.getsize(self.place.path)))
        mapping = self.mapping()
        if mapping is None or mapping.filename is None or not os.path.exists(mapping.filename):
            return None
        return mapping.filename, range(mapping.offset, mapping.offset + mapping.nbytes)

    def mapping(self) -> "np.memmap[Any, Any] | None":
        """The whole memory map of which this is a view."""
        whole: object = self.place
        while isinstance(whole, np.ndarray) and isinstance(whole.base, np.ndarray):
            whole = whole.base
        return whole if isinstance(whole, np.memmap) else None


def _array_at(address: int, like: HostArray) -> HostArray:
    memory = memoryview((ctypes.c_byte * like.nbytes).from_address(address))
    return np.frombuffer(memory, like.dtype).reshape(like.shape)


def _share_a_file(a: Rows, b: Rows) -> bool:
    """By different addresses, so that the pipeline cannot see it."""
    first, second = a.file_read_or_mapped(), b.file_read_or_mapped()
    if first is None or second is None or a.mapping() is b.mapping():
        return False
    return first[1].start < second[1].stop and second[1].start < first[1].stop and os.path.samefile(first[0], second[0])


def _overlap_unsafely(a: Rows, b: Rows) -> bool:
    """The pipeline itself orders contiguous arrays. A strided one is read ahead of its own rows' results."""
    if isinstance(a.place, File) or isinstance(b.place, File):
        return False
    if not (a.is_output and b.is_output):
        layouts = {(array.ctypes.data, array.shape, array.strides, array.itemsize) for array in (a.place, b.place)}
        if len(layouts) == 1 or not (a.is_strided or b.is_strided):
            return False
    return np.shares_memory(a.place, b.place)


def common_length(arrays: list[Rows]) -> int:
    """Raises ValueError unless they can be in one run. The first is an input."""
    length = arrays[0].length or 0
    for rows in arrays:
        if rows.length not in (None, length):
            raise ValueError(f"{rows.name} has {rows.length} rows, but {arrays[0].name} has {length}")
    for a, b in itertools.combinations(arrays, 2):
        paths = [os.path.realpath(rows.place.path) for rows in (a, b) if isinstance(rows.place, File)]
        if a.is_output and len(paths) == 2 and paths[0] == paths[1]:
            raise ValueError(f"{a.name} and {b.name} are one file")
        if b.is_output and _share_a_file(a, b):
            raise ValueError(f"{a.name} and {b.name} are one file, opened twice. To work in place, pass one memory map")
        if b.is_output and _overlap_unsafely(a, b):
            raise ValueError(f"{a.name} and {b.name} overlap, and are not one input and its own output")
    return length
