"""What differs between CuPy, PyTorch and JAX.

Every array that the caller gets is the framework's own, so its allocator knows when the memory is free.
"""

import functools
import importlib
import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import ModuleType
from typing import Any

import numpy as np

from braid import _core
from braid._device_arrays import Device, device_of, open_device

Shape = tuple[int, ...]


class Owner:
    """Any library's arrays on one device, known only by the protocols."""

    def __init__(self, device: Device) -> None:
        self.device = device

    def selected(self) -> AbstractContextManager[object]:
        """Makes the device the current one. The other methods are called within it."""
        return nullcontext()

    def readable(self, array: Any) -> Any:
        """The same values, in an array that can be exported."""
        return array

    def writable(self, array: Any) -> Any:
        """The same memory, about to be written behind the library's back."""
        return array


class Framework(Owner, ABC):
    """One that can also make arrays."""

    name: str
    array_class: str

    def __init__(self, device: Device | None) -> None:
        self.module: Any = importlib.import_module(self.name)
        # This says why there is no such GPU, which each framework would put in its own way.
        open_device(device or 0)
        super().__init__(self.default_device() if device is None else device)

    @classmethod
    def owns(cls, array: object) -> bool:
        return isinstance(array, getattr(sys.modules.get(cls.name), cls.array_class, ()))

    @abstractmethod
    def default_device(self) -> Device: ...

    @abstractmethod
    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> Any: ...

    def transposed(self, array: Any) -> Any:
        return array.T

    def copied(self, array: Any) -> Any:
        """The same values in a new array, which has no gaps. It is made in the current stream."""
        return array.copy()

    def assign(self, target: Any, source: Any) -> None:
        """Copies in the current stream, between arrays of one shape and dtype."""
        self.module.copyto(target, source)

    def wrap(self, memory: Any, shape: Shape, dtype: np.dtype[Any]) -> Any:
        """An array over braid's bytes."""
        return self.module.from_dlpack(memory).view(dtype).reshape(shape)

    def side_stream(self) -> AbstractContextManager[_core.Stream]:
        """Waits for the current stream, and makes another one current.

        That is a blocking stream, since many extensions launch in the legacy default stream whichever is current.
        """
        return nullcontext(_core.Stream.create(open_device(self.device)))


class NumPy(Framework):
    """Arrays in the host device's memory."""

    name, array_class = "numpy", "ndarray"

    def __init__(self, device: Device | None) -> None:
        if device not in (None, "host"):
            raise ValueError("NumPy's arrays cannot be on a GPU")
        super().__init__("host")

    def default_device(self) -> Device:
        return "host"

    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> Any:
        size = math.prod(shape) * dtype.itemsize
        return self.wrap(_core.allocate(_core.Device.host(), size), shape, dtype) if size else np.empty(shape, dtype)

    def wrap(self, memory: Any, shape: Shape, dtype: np.dtype[Any]) -> Any:
        # Before NumPy 2.2, `from_dlpack` gives a read-only array.
        return np.frombuffer(memory, dtype).reshape(shape)


# Both frameworks cache freed memory by stream, so a new stream for each run would strand the last run's.
@functools.cache
def _cupy_stream(cupy: Any, device: int) -> Any:
    with cupy.cuda.Device(device):
        return cupy.cuda.Stream()


@functools.cache
def _torch_stream(torch: Any, device: int) -> Any:
    # PyTorch's own are all non-blocking.
    return torch.cuda.ExternalStream(_core.Stream.create_for_good(open_device(device)).handle, device)


class CuPy(Framework):
    name, array_class = "cupy", "ndarray"

    def __init__(self, device: Device | None) -> None:
        if device == "host":
            raise ValueError("CuPy's arrays cannot be on the host device")
        super().__init__(device)

    def default_device(self) -> Device:
        return int(self.module.cuda.runtime.getDevice())

    def selected(self) -> AbstractContextManager[object]:
        context: AbstractContextManager[object] = self.module.cuda.Device(self.device)
        return context

    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> Any:
        return self.module.empty(shape, dtype)

    @contextmanager
    def side_stream(self) -> Iterator[_core.Stream]:
        callers = self.module.cuda.get_current_stream()
        callers.synchronize()
        try:
            with _cupy_stream(self.module, self.device) as stream:
                yield _core.Stream.borrow(open_device(self.device), stream.ptr)
        finally:
            # `with` goes back to the stream of the enclosing `with`, and forgets one that was set by `use`.
            callers.use()


class PyTorch(Framework):
    name, array_class = "torch", "Tensor"

    def default_device(self) -> Device:
        return int(self.module.cuda.current_device())

    def selected(self) -> AbstractContextManager[object]:
        return nullcontext() if self.device == "host" else self.module.cuda.device(self.device)

    def _dtype(self, dtype: np.dtype[Any]) -> Any:
        if not hasattr(self.module, dtype.name):
            raise TypeError(f"PyTorch has no dtype {dtype}")
        return getattr(self.module, dtype.name)

    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> Any:
        device = "cpu" if self.device == "host" else f"cuda:{self.device}"
        return self.module.empty(shape, dtype=self._dtype(dtype), device=device)

    def transposed(self, array: Any) -> Any:
        return array.permute(*reversed(range(array.ndim)))

    def readable(self, array: Any) -> Any:
        # DLPack would drop a pending negation without a word.
        return array.detach().resolve_conj().resolve_neg()

    def writable(self, array: Any) -> Any:
        if array.requires_grad:
            raise ValueError("out requires grad; pass out.detach()")
        if array.is_conj() or array.is_neg():
            raise ValueError("out is a conjugated or negated view; pass the tensor that it was made from")
        if not array.is_inference():
            # So that a backward pass which saved the old values fails, as after any other write in place.
            self.module.autograd.graph.increment_version(array)
        return array

    def copied(self, array: Any) -> Any:
        return array.clone()

    def assign(self, target: Any, source: Any) -> None:
        target.copy_(source.detach())

    def wrap(self, memory: Any, shape: Shape, dtype: np.dtype[Any]) -> Any:
        return self.module.from_dlpack(memory).view(self._dtype(dtype)).view(shape)

    def side_stream(self) -> AbstractContextManager[_core.Stream]:
        return super().side_stream() if self.device == "host" else self._gpu_side_stream()

    @contextmanager
    def _gpu_side_stream(self) -> Iterator[_core.Stream]:
        self.module.cuda.current_stream().synchronize()
        stream = _torch_stream(self.module, self.device)
        with self.module.cuda.stream(stream):
            yield _core.Stream.borrow(open_device(self.device), stream.cuda_stream)


class Jax(Framework):
    name, array_class = "jax", "Array"

    def __init__(self, device: Device | None) -> None:
        super().__init__(device)
        self._is_device_given = device is not None

    def default_device(self) -> Device:
        # Only an array says where `jax.default_device` and the platform's settings lead.
        return device_of(self.module.numpy.zeros(1), None, "an array on JAX's default device")

    def empty(self, shape: Shape, dtype: np.dtype[Any]) -> Any:
        """Its memory is JAX's, which takes most of the GPU's. Nothing has seen the array, so it can still be filled."""
        if self.module.dtypes.canonicalize_dtype(dtype) != dtype:
            raise TypeError(f"JAX has no {dtype} unless jax_enable_x64 is set")
        devices = self.module.local_devices(backend="cpu" if self.device == "host" else "gpu")
        matching = [device for device in devices if self.device in ("host", device.local_hardware_id)]
        if not matching:
            raise ValueError(f"JAX has no GPU {self.device} in this process")
        # JAX's checks would fetch the array before it is filled, and keep that copy as its value on the host.
        with self.module.default_device(matching[0]), self.module.debug_nans(False), self.module.debug_infs(False):
            array = self.module.numpy.empty(shape, dtype)
            # Unless it is committed to its device, the next operation moves it to the default one.
            return self.readable(self.module.device_put(array, matching[0]) if self._is_device_given else array)

    def readable(self, array: Any) -> Any:
        return array.block_until_ready()

    def writable(self, array: Any) -> Any:
        raise ValueError("out is read-only, as every JAX array is")


def owner_of(array: object, device: Device) -> Owner:
    return next((kind(device) for kind in (CuPy, PyTorch, Jax, NumPy) if kind.owns(array)), None) or Owner(device)


def choose(given: str | ModuleType | None, device: Device | None, among: Sequence[type[Framework]]) -> Framework:
    """The one that is named, or else the only one that the program has imported. NumPy has to be named."""
    names = ", ".join(repr(kind.name) for kind in among)
    if given is None:
        imported = [kind for kind in among if sys.modules.get(kind.name) is not None]
        if len(imported) != 1:
            state = " and ".join(kind.name for kind in imported) + " are imported" if imported else "none is imported"
            hint = ", or 'numpy' for the host device" if device == "host" else ""
            raise ValueError(f"pass framework=, as one of {names}{hint}: {state}")
        return imported[0](device)
    named: list[type[Framework]] = [*among, NumPy]
    for kind in named:
        if kind.name == getattr(given, "__name__", given):
            return kind(device)
    raise ValueError(f"framework must be one of {names}, or 'numpy' for the host device, not {given!r}")
