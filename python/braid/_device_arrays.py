"""Finds a device array's memory by DLPack or `__cuda_array_interface__`, and waits for its owner's work on it."""

import ctypes
import math
import re
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np

from braid import _core
from braid._host_arrays import checked_dtype, type_name

# A GPU's number, or braid's host device.
Device = int | Literal["host"]

_DLPACK_CPU, _DLPACK_CUDA, _DLPACK_PINNED, _DLPACK_MANAGED = 1, 2, 3, 13
_DLPACK_KINDS = {0: "int{}", 1: "uint{}", 2: "float{}", 4: "bfloat{}", 5: "complex{}", 6: "bool"}


class CudaStream(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...


def checked_device(device: object) -> Device | None:
    if device is None:
        return None
    if isinstance(device, str) and device == "host":
        return "host"
    if isinstance(device, int | np.integer) and device >= 0:
        return int(device)
    is_name = isinstance(device, str) or type(device).__module__ == "torch"
    if is_name and (named := re.fullmatch(r"cuda(?::([0-9]+))?", str(device))):
        return None if named[1] is None else int(named[1])
    raise ValueError(f"device must be a GPU's number, a name such as 'cuda:0', or 'host', not {device!r}")


def open_device(device: Device) -> _core.Device:
    return _core.Device.host() if device == "host" else _core.Device.gpu(device)


def wait_for(stream: CudaStream | None, device: Device) -> None:
    if stream is None:
        return
    if not hasattr(stream, "__cuda_stream__"):
        raise TypeError(f"stream must have __cuda_stream__, and {type_name(stream)} has none")
    version, handle = stream.__cuda_stream__()
    if version != 0:
        raise ValueError(f"the stream has version {version} of __cuda_stream__, and braid knows only 0")
    _core.Stream.borrow(open_device(device), handle).synchronize()


def _gpu_holding(address: int, name: str) -> int:
    device_ordinal_attribute = 9
    index = ctypes.c_int()
    # This throws with the reason if there is no GPU, and so no driver to ask.
    _core.Device.gpu(0)
    ask = ctypes.CDLL("libcuda.so.1").cuPointerGetAttribute
    if address != 0 and ask(ctypes.byref(index), device_ordinal_attribute, ctypes.c_uint64(address)) != 0:
        raise ValueError(f"{name} has an address that CUDA does not know")
    return index.value


def device_of(array: Any, wanted: Device | None, name: str) -> Device:
    """Raises unless it is the wanted one, or with no such wish any GPU."""
    found: Device
    if hasattr(array, "__dlpack_device__"):
        kind, index = array.__dlpack_device__()
        if kind not in (_DLPACK_CPU, _DLPACK_CUDA, _DLPACK_PINNED, _DLPACK_MANAGED):
            raise ValueError(f"{name} is not on an NVIDIA GPU: its DLPack device type is {int(kind)}")
        found = "host" if kind in (_DLPACK_CPU, _DLPACK_PINNED) else int(index)
    elif hasattr(array, "__cuda_array_interface__"):
        found = wanted if wanted == "host" else _gpu_holding(array.__cuda_array_interface__["data"][0], name)
    else:
        raise TypeError(f"{name} must have DLPack or __cuda_array_interface__, and {type_name(array)} has neither")
    if found == "host" and wanted != "host":
        raise ValueError(f"{name} is in host memory, not on a GPU. For braid's host device, pass device='host'")
    if wanted not in (None, found):
        raise ValueError(f"{name} is on GPU {found}, but device is {wanted!r}")
    return found


@dataclass(frozen=True)
class DeviceView:
    """An array's memory, on which its owner has no work left."""

    address: int
    shape: tuple[int, ...]
    # In bytes.
    strides: tuple[int, ...]
    dtype: np.dtype[Any]
    is_writable: bool
    owner: object

    def dense_order(self) -> list[int] | None:
        """The axes from the outermost to the innermost, if the elements fill one piece of memory."""
        order = sorted(range(len(self.shape)), key=lambda axis: -self.strides[axis])
        dense = _c_strides(tuple(self.shape[axis] for axis in order), self.dtype)
        fits = (
            self.shape[axis] == 1 or self.strides[axis] == stride for axis, stride in zip(order, dense, strict=True)
        )
        return order if 0 in self.shape or all(fits) else None


def _c_strides(shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[int, ...]:
    return tuple(dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _numpy_dtype(code: int, bits: int, lanes: int, name: str) -> np.dtype[Any]:
    if code not in _DLPACK_KINDS or lanes != 1 or bits % 8 != 0:
        raise TypeError(f"{name} has a dtype that NumPy lacks (DLPack's code {code}, {lanes} x {bits} bits)")
    spelling = _DLPACK_KINDS[code].format(bits)
    if spelling not in np.sctypeDict:
        hint = ". Import ml_dtypes, which adds it" if spelling == "bfloat16" else ""
        raise TypeError(f"{name} has the dtype {spelling}, which NumPy lacks{hint}")
    return np.dtype(spelling)


def _by_dlpack(array: Any, device: Device, name: str) -> DeviceView:
    # The producer makes the consumer's stream wait for its own work. DLPack has no streams for host memory.
    stream = _core.Stream.create(open_device(device))
    handle = None if device == "host" else stream.handle
    try:
        capsule = array.__dlpack__(stream=handle, max_version=(1, 0), copy=False)
    except TypeError:
        # DLPack's way to tell a producer from before 1.0.
        capsule = array.__dlpack__(stream=handle)
    tensor = _core.Tensor.take(capsule)
    stream.synchronize()
    dtype = _numpy_dtype(*tensor.dtype, name)
    shape = tuple(extent for extent, _ in tensor.axes)
    strides = tuple(stride * dtype.itemsize for _, stride in tensor.axes)
    return DeviceView(tensor.address, shape, strides, dtype, tensor.is_writable, tensor)


def _by_cuda_array_interface(array: Any, device: Device, name: str) -> DeviceView:
    interface = array.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise TypeError(f"{name} has a mask, which a copy would lose")
    dtype = checked_dtype(interface["typestr"], name)
    if interface["version"] < 3:
        # It cannot say which stream has work on it.
        open_device(device).synchronize()
    elif interface.get("stream") is not None:
        _core.Stream.borrow(open_device(device), interface["stream"]).synchronize()
    shape = tuple(interface["shape"])
    strides = tuple(interface.get("strides") or _c_strides(shape, dtype))
    address, is_read_only = interface["data"]
    return DeviceView(address, shape, strides, dtype, not is_read_only, array)


def settled_view(array: Any, device: Device, name: str) -> DeviceView:
    """The array's GPU must be its framework's current one, since that is where the framework looks for its stream."""
    return (_by_dlpack if hasattr(array, "__dlpack_device__") else _by_cuda_array_interface)(array, device, name)
