import importlib.util
import sys
import tracemalloc

import braid
import cupy_stand_in
import numpy as np
import pytest
from backends import MUTABLE, WITH_STREAMS, assert_same, numbers, on, require_gpu
from braid import _core, _transfer

LAYOUTS = {
    "contiguous": lambda x: x,
    "fortran": np.asfortranarray,
    "permuted": lambda x: x.transpose(1, 2, 0).copy().transpose(2, 0, 1),
    "gaps": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "reversed": lambda x: x[::-1].copy()[::-1],
}
layouts = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


@pytest.fixture(params=[None, 100, 12], ids=["whole", "in rows", "in parts of rows"])
def pieces(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(_transfer, "MAX_COPY_BYTES", request.param)
        monkeypatch.setattr(_transfer, "MAX_GATHERED_BYTES", request.param)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1, 1), (1000, 3), (5_000_001,)], ids=str)
def test_an_array_goes_up_and_comes_back(backend, shape):
    values = numbers(*shape)
    array = braid.to_device(values, **backend.options)
    assert_same(backend.numpy(array), values)
    assert_same(braid.to_host(array, device=backend.device), values)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int32", "float16", "complex64"])
def test_the_dtype_is_kept(backend, dtype):
    values = numbers(50, dtype=dtype)
    assert_same(backend.numpy(braid.to_device(values, **backend.options)), values)
    assert_same(braid.to_host(backend.array(values), device=backend.device), values)


@on(["torch on the host", "jax on the host", "torch", "jax"])
def test_bfloat16_is_that_of_ml_dtypes(backend):
    values = numbers(50, dtype=pytest.importorskip("ml_dtypes").bfloat16)
    array = braid.to_device(values, **backend.options)
    assert_same(braid.to_host(array + array, device=backend.device), values + values)


@layouts
def test_a_host_array_may_have_any_layout(backend, layout, pieces):
    values = numbers(5, 3, 4)
    assert_same(backend.numpy(braid.to_device(layout(values), **backend.options)), values)
    out = layout(np.zeros_like(values))
    assert braid.to_host(backend.array(values), out, device=backend.device) is out
    assert_same(out, values)


@on(MUTABLE)
@layouts
@pytest.mark.parametrize("part", [lambda x: x, lambda x: x.T, lambda x: x[::2], lambda x: x[1:].T], ids=range(4))
def test_a_device_array_may_be_a_view(backend, layout, part):
    whole = numbers(6, 8)
    array = backend.array(whole)
    assert_same(braid.to_host(part(array), device=backend.device), part(whole))

    values = layout(part(whole)[..., None] + 1)[..., 0]
    out = part(array)
    assert braid.to_device(values, out, device=backend.device) is out
    part(whole)[...] = values
    assert_same(backend.numpy(array), whole)


@on(MUTABLE)
def test_fortran_order_is_kept(backend):
    array = braid.to_device(np.asfortranarray(numbers(5, 3, 4)), **backend.options)
    assert braid.to_host(array, device=backend.device).flags.f_contiguous


def test_memory_maps_are_read_and_written(backend, tmp_path):
    values = numbers(1000, 700)
    np.save(tmp_path / "in.npy", values)
    array = braid.to_device(np.load(tmp_path / "in.npy", mmap_mode="r"), **backend.options)
    out = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", values.dtype, values.shape)
    assert braid.to_host(array, out, device=backend.device) is out
    assert_same(np.load(tmp_path / "out.npy"), values)


@on(["jax on the host", "jax"])
def test_new_jax_arrays_share_no_memory(backend):
    for shape in [(), (1,), (100,)]:
        arrays = [braid.to_device(np.full(shape, value, "float32"), **backend.options) for value in (1, 2)]
        arrays.append(sys.modules["jax"].numpy.zeros(shape))
        assert [float(array.max()) for array in arrays] == [1, 2, 0]


@on(["jax on the host", "jax"])
def test_jaxs_checks_do_not_see_the_array_before_it_is_filled(backend, monkeypatch):
    jax = sys.modules["jax"]
    values = numbers(100)
    checked = []
    with jax.debug_nans(True), monkeypatch.context() as patch:
        patch.setattr(np, "isnan", lambda array: checked.append(array.shape))
        array = braid.to_device(values, **backend.options)
    assert values.shape not in checked
    assert_same(backend.numpy(array), values)


def test_a_jax_array_stays_on_the_device_that_was_given(python):
    pytest.importorskip("jax")
    source = """
        import braid, jax, numpy as np

        given, default = jax.devices("cpu")
        with jax.default_device(default):
            for values in np.ones((), "f4"), np.ones((2, 3), "f4"), np.ones((2, 3), "f4").T:
                assert (braid.to_device(values, device="host") + 1).devices() == {given}
        """
    python(source, JAX_PLATFORMS="cpu", JAX_NUM_CPU_DEVICES=2)


@on(WITH_STREAMS)
def test_copies_follow_the_current_stream(backend):
    values = numbers(1000)
    with backend.other_stream():
        array = backend.array(values)
        backend.stall()
        array += array
        assert_same(braid.to_host(array), 2 * values)

        backend.stall()
        earlier = array * 2
        braid.to_device(values, array)
        assert_same(backend.numpy(earlier), 4 * values)
        assert_same(backend.numpy(array), values)


@on(WITH_STREAMS)
def test_a_new_array_is_filled_after_the_last_use_of_its_memory(backend):
    values = numbers(1000)
    with backend.other_stream():
        old = backend.array(values)
        backend.stall()
        old += old
        del old
        assert_same(backend.numpy(braid.to_device(values, **backend.options)), values)


@on(WITH_STREAMS)
def test_a_copy_with_gaps_is_complete_for_every_stream(backend):
    values = numbers(1000)
    with backend.other_stream():
        array = backend.array(0 * values)
        braid.to_device(values[::2], array[::2])
    assert_same(backend.numpy(array)[::2], values[::2])


@on(WITH_STREAMS)
def test_copies_follow_the_stream_that_is_given(backend):
    values = numbers(1000)
    with backend.other_stream() as stream:
        array = backend.array(values)
        backend.stall()
        array += array
    assert_same(braid.to_host(array, stream=stream), 2 * values)


class Interface:
    """An array of some other library."""

    def __init__(self, data, **fields):
        self.data = data
        self.__cuda_array_interface__ = {**data.__array_interface__, "version": 3, **fields}


@on(["cupy stand-in"])
@pytest.mark.parametrize("version", [2, 3])
def test_cuda_array_interface_is_read_after_its_stream(backend, version):
    values = numbers(20, 30)
    with backend.other_stream() as stream:
        backend.stall()
        fields = {"stream": stream.ptr} if version == 3 else {"version": 2}
        array = Interface(backend.array(values).data.T, **fields)
    assert_same(braid.to_host(array, device="host"), values.T)
    braid.to_device(values.T + 1, array, device="host")
    assert_same(array.data, values.T + 1)


@on(["cupy", "torch"])
def test_cuda_array_interface_leads_to_its_gpu(backend):
    values = numbers(20, 30)
    with backend.other_stream() as stream:
        array = backend.array(values)
        backend.stall()
        array += array
        # By the protocol, the producer keeps alive the stream that it names.
        other = type("Other", (), {"__cuda_array_interface__": array.__cuda_array_interface__, "stream": stream})()
    assert_same(braid.to_host(other), 2 * values)


@on(["cupy", "torch"])
def test_an_array_may_be_on_another_gpu_than_the_current_one(backend):
    try:
        _core.Device.gpu(1)
    except RuntimeError:
        pytest.skip("no second GPU")
    values = numbers(1000)
    array = braid.to_device(values, framework=backend.framework, device=1)
    assert array.__dlpack_device__()[1] == 1
    assert_same(braid.to_host(array), values)


def test_a_producer_from_before_dlpack_1_is_read():
    values = numbers(10)

    class Old:
        __dlpack_device__ = values.__dlpack_device__

        def __dlpack__(self, stream):
            return values.__dlpack__()

    assert_same(braid.to_host(Old(), device="host"), values)


def test_out_is_not_filled_through_a_copy():
    values = numbers(10)

    class Copying:
        __dlpack_device__ = values.__dlpack_device__

        def __dlpack__(self, *, stream, max_version, copy=None):
            if copy is False:
                raise BufferError("only as a copy")
            return values.copy().__dlpack__()

    with pytest.raises(BufferError):
        braid.to_device(values + 1, Copying(), device="host")


@on(["torch on the host", "torch"])
def test_pytorchs_lazy_views_and_autograd_are_respected(backend):
    values = numbers(10, dtype="complex64") * 1j
    array = backend.array(values)
    assert_same(braid.to_host(array.conj(), device=backend.device), values.conj())
    assert_same(braid.to_host(array.conj().imag, device=backend.device), values.conj().imag)

    weights, saved = backend.array(numbers(10)).requires_grad_(), backend.array(numbers(10))
    assert_same(braid.to_host(weights, device=backend.device), numbers(10))
    with pytest.raises(ValueError, match="requires grad"):
        braid.to_device(numbers(10), weights, device=backend.device)
    loss = (weights * saved).sum()
    braid.to_device(numbers(10), saved, device=backend.device)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_host_memory_does_not_grow_with_the_array():
    values = np.ones((3, 16 << 20), "float32")[:, ::-1]
    tracemalloc.start()
    braid.to_host(braid.to_device(values, framework="numpy"), values, device="host")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * _transfer.MAX_GATHERED_BYTES < values.nbytes
    assert 0 < _core.Device.host().pinned_bytes <= 128 << 20


@on(MUTABLE)
def test_out_must_match(backend):
    array = backend.array(numbers(4))
    with pytest.raises(ValueError, match=r"shape \(4,\), but the array has \(2, 2\)"):
        braid.to_device(numbers(2, 2), array, device=backend.device)
    with pytest.raises(TypeError, match="dtype float32, but the array has int32"):
        braid.to_device(numbers(4, dtype="int32"), array, device=backend.device)
    with pytest.raises(ValueError, match="shape"):
        braid.to_host(array, numbers(5), device=backend.device)
    with pytest.raises(TypeError, match="dtype"):
        braid.to_host(array, numbers(4, dtype="int32"), device=backend.device)
    assert_same(backend.numpy(array), numbers(4))


@on(["jax on the host", "jax"])
def test_jax_refuses_what_it_would_get_wrong(backend):
    with pytest.raises(ValueError, match="read-only"):
        braid.to_device(numbers(4), backend.array(numbers(4)), device=backend.device)
    with pytest.raises(TypeError, match="jax_enable_x64"):
        braid.to_device(numbers(4, dtype="float64"), **backend.options)


X = numbers(4)
READ_ONLY = np.frombuffer(bytes(16), "float32")
BROADCAST = np.lib.stride_tricks.as_strided(numbers(1), (4,), (0,))
MISUSES = [
    (TypeError, "NumPy array or a memory map, not list", lambda: braid.to_device([1], framework="numpy")),
    (TypeError, "not numpy.ma.*MaskedArray", lambda: braid.to_device(np.ma.array(X), framework="numpy")),
    (TypeError, "dtype object", lambda: braid.to_device(X.astype(object), framework="numpy")),
    (TypeError, "byte order", lambda: braid.to_device(X.astype(">f4"), framework="numpy")),
    (TypeError, "list has neither", lambda: braid.to_host([1])),
    (TypeError, "int has none", lambda: braid.to_host(X, device="host", stream=0)),
    (TypeError, "mask", lambda: braid.to_host(Interface(X, mask=X), device="host")),
    (ValueError, "the array is in host memory", lambda: braid.to_host(X)),
    (ValueError, "out is in host memory", lambda: braid.to_device(X, X.copy())),
    (ValueError, "on GPU 0, but device is 1", lambda: braid.to_host(cupy_stand_in.ndarray(X), device=1)),
    (ValueError, "GPU's number", lambda: braid.to_device(X, framework="numpy", device="cpu")),
    (ValueError, "but device is 2", lambda: braid.to_host(cupy_stand_in.ndarray(X), device="cuda:2")),
    (ValueError, "but device is 3", lambda: braid.to_host(cupy_stand_in.ndarray(X), device=np.int64(3))),
    (ValueError, "cannot be on a GPU", lambda: braid.to_device(X, framework="numpy", device=0)),
    (ValueError, "framework must be one of", lambda: braid.to_device(X, framework="pandas")),
    (ValueError, "not both", lambda: braid.to_device(X, X, framework="numpy")),
    (ValueError, "read-only", lambda: braid.to_host(X, READ_ONLY, device="host")),
    (ValueError, "read-only", lambda: braid.to_device(X, READ_ONLY, device="host")),
    (ValueError, "read-only", lambda: braid.to_device(X, Interface(READ_ONLY), device="host")),
    (ValueError, "broadcast", lambda: braid.to_host(X, BROADCAST, device="host")),
    (ValueError, "broadcast", lambda: braid.to_device(X, BROADCAST, device="host")),
    (ValueError, "gaps", lambda: braid.to_host(Interface(X[::2]), device="host")),
    (ValueError, "gaps", lambda: braid.to_device(X[:2], Interface(X[::2]), device="host")),
]


@pytest.mark.parametrize(("error", "words", "misuse"), MISUSES, ids=[words for _, words, _ in MISUSES])
def test_misuse_is_refused(error, words, misuse):
    with pytest.raises(error, match=words):
        misuse()


@on(["cupy stand-in"])
def test_the_framework_is_the_only_one_imported(backend, monkeypatch):
    monkeypatch.delitem(sys.modules, "jax", raising=False)
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    assert isinstance(braid.to_device(X), cupy_stand_in.ndarray)
    monkeypatch.setitem(sys.modules, "torch", object())
    with pytest.raises(ValueError, match="cupy and torch are imported"):
        braid.to_device(X)
    assert isinstance(braid.to_device(X, framework=np), np.ndarray)


def test_a_missing_gpu_is_named(no_driver):
    with pytest.raises(RuntimeError, match="no driver|toolkit"):
        braid.to_host(cupy_stand_in.ndarray(X))
    for framework in filter(importlib.util.find_spec, ["cupy", "torch", "jax"]):
        with pytest.raises(RuntimeError, match="no driver|toolkit"):
            braid.to_device(X, framework=framework)


def test_a_gpu_that_does_not_exist_is_named():
    require_gpu()
    with pytest.raises(RuntimeError, match="there is no GPU 99"):
        _core.Device.gpu(99)
