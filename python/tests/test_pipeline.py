import contextlib
import os
import signal
import sys
import threading
import tracemalloc
import types

import braid
import cupy_stand_in
import numpy as np
import pytest
from backends import MUTABLE, WITH_STREAMS, assert_same, numbers, on
from braid import _core

everywhere = on(MUTABLE)
PLAIN = {"framework": "numpy"}


def stencil(x):
    """Each row sees two before it and one after."""
    y = x * 2
    y[2:] += x[:-2]
    y[:-1] += x[1:]
    return y


@everywhere
@pytest.mark.parametrize(("length", "chunk_rows"), [(0, None), (1, None), (100, None), (100, 7), (98, 7), (20, 1)])
def test_chunks_with_halos_give_the_result_of_the_whole(backend, length, chunk_rows):
    values = numbers(length, 3)
    out = np.zeros_like(values)
    braid.pipeline(stencil, values, out, halo=(2, 1), chunk_rows=chunk_rows, **backend.options)
    assert_same(out, stencil(values))


def test_numbers_may_be_numpys():
    values = numbers(300, 200)
    out = np.zeros_like(values)
    braid.pipeline(stencil, values, out, halo=np.int16(2), chunk_rows=np.int16(100), framework="numpy")
    assert_same(out, stencil(values))


@everywhere
def test_a_large_array_is_cut_by_default(backend):
    values = numbers(10_000, 1001)
    out = np.zeros_like(values)
    lengths = []
    braid.pipeline(lambda x: lengths.append(x.shape[0]) or stencil(x), values, out, halo=2, **backend.options)
    assert_same(out, stencil(values))
    assert len(lengths) > 1
    assert sum(lengths) == len(values) + 4 * (len(lengths) - 1)


@everywhere
@pytest.mark.parametrize("length", [0, 5, 98, 100])
@pytest.mark.parametrize("orders", ["CF", "FC", "FF"])
def test_fortran_order_gives_the_same_result(backend, orders, length):
    values = numbers(length, 3)
    out = np.zeros_like(values, order=orders[1])
    braid.pipeline(stencil, np.array(values, order=orders[0]), out, halo=2, chunk_rows=7, **backend.options)
    assert_same(out, stencil(values))


@everywhere
@pytest.mark.parametrize(
    ("source", "target"),
    [
        (np.s_[:], np.s_[:]),
        (np.s_[:-30], np.s_[30:]),
        (np.s_[30:], np.s_[:-30]),
        (np.s_[::-2], np.s_[::-2]),
        (np.s_[:, 0], np.s_[:, 1]),
    ],
    ids=["same", "later", "earlier", "strided", "columns"],
)
def test_work_in_place_sees_the_original_rows(backend, source, target):
    values = numbers(200, 2)
    wanted = values.copy()
    wanted[target] = stencil(values[source])
    braid.pipeline(stencil, values[source], values[target], halo=2, chunk_rows=5, **backend.options)
    assert_same(values, wanted)


@everywhere
def test_arrays_may_differ_in_all_but_their_length(backend):
    wide, narrow = numbers(50, 2, 3), numbers(50, dtype="int16")
    outs = [np.zeros(50, "int16"), np.zeros((50, 3), "float32")]
    braid.pipeline(lambda a, b: (stencil(b), a[:, 1]), [wide, narrow], outs, halo=2, chunk_rows=8, **backend.options)
    assert_same(outs[0], stencil(narrow))
    assert_same(outs[1], wide[:, 1])


@everywhere
def test_files_and_memory_maps_are_streamed(backend, tmp_path):
    values = numbers(100, 3)
    values.tofile(tmp_path / "raw")
    raw = braid.File(tmp_path / "raw", "float32", 3)
    mapped = np.lib.format.open_memmap(tmp_path / "mapped.npy", "w+", "float32", (100, 3))
    for source, target in [(raw, raw), (raw, mapped), (mapped, mapped), (mapped, raw)]:
        braid.pipeline(stencil, source, target, halo=2, chunk_rows=30, **backend.options)
        values = stencil(values)
    assert_same(np.fromfile(raw.path, "float32").reshape(100, 3), values)


@everywhere
def test_the_function_can_keep_a_running_total(backend):
    values = numbers(100, 3)
    total = backend.array(np.zeros((10, 3), "float32"))

    def add(x):
        total[:] += x

    braid.pipeline(add, values, [], chunk_rows=10, **backend.options)
    assert_same(backend.numpy(total), values.reshape(10, 10, 3).sum(0))


@everywhere
def test_the_function_can_keep_its_arguments(backend):
    values = numbers(100, 3)
    last_rows = []
    braid.pipeline(lambda x: last_rows.append(x[-1]), values, [], chunk_rows=2, **backend.options)
    assert_same(np.array([backend.numpy(row) for row in last_rows]), values[1::2])


@on(["torch on the host", "torch"])
def test_gradients_can_be_taken_after_the_run(backend):
    values = numbers(100)
    weight = backend.array(numbers(1)).requires_grad_()
    losses = []
    braid.pipeline(lambda x: losses.append((weight * x).sum()), values, [], chunk_rows=2, **backend.options)
    sum(losses).backward()
    assert weight.grad.item() == values.sum()


@on(WITH_STREAMS)
def test_the_function_may_launch_in_the_default_stream(backend):
    values = numbers(6, 2)
    out = np.zeros_like(values)

    def extension(x):
        with backend.default_stream():
            backend.stall()
            return x * 2

    braid.pipeline(extension, values, out, chunk_rows=2, **backend.options)
    assert_same(out, 2 * values)


@on(["cupy stand-in", "cupy"])
def test_a_stream_that_was_set_by_use_stays_current(backend):
    with backend.other_stream():
        stream = backend.other_stream().use()
        braid.pipeline(lambda x: None, numbers(10), [], **backend.options)
        assert sys.modules["cupy"].cuda.get_current_stream() is stream


@on(WITH_STREAMS)
def test_the_run_follows_the_callers_streams(backend):
    values = numbers(10)

    def late():
        array = backend.array(values)
        backend.stall()
        array += array
        return array

    out = np.zeros_like(values)
    with backend.other_stream():
        current = late()
        braid.pipeline(lambda x: current, values, out, **backend.options)
        assert_same(out, 2 * values)
    with backend.other_stream() as stream:
        other = late()
    braid.pipeline(lambda x: other, values, out, stream=stream, **backend.options)
    assert_same(out, 2 * values)


@on(WITH_STREAMS)
@pytest.mark.parametrize("order", "CF")
def test_copies_wait_for_a_slow_function(backend, order):
    values = np.array(numbers(60, 2), order=order)
    out = np.zeros_like(values)
    calls = []

    def slow(x):
        if len(calls) in (0, 14, 29):
            backend.stall()
        calls.append(x.shape)
        return x * 2

    braid.pipeline(slow, values, out, chunk_rows=2, **backend.options)
    assert_same(out, 2 * values)


@on(["cupy stand-in"])
def test_later_chunks_are_uploaded_and_launched_while_one_is_computed(backend):
    third_has_come = threading.Event()
    overlapped = []
    calls = []

    def function(x):
        calls.append((threading.current_thread(), cupy_stand_in.cuda.get_current_stream()))
        if len(calls) == 1:
            cupy_stand_in.launch(lambda: overlapped.append(third_has_come.wait(20)))
        if len(calls) == 3:
            third_has_come.set()
        return x

    braid.pipeline(function, numbers(10), np.zeros(10, "float32"), chunk_rows=1, **backend.options)
    assert overlapped == [True]
    ((thread, stream),) = set(calls)
    assert thread is threading.current_thread()
    assert stream is not cupy_stand_in.cuda.get_current_stream()


@on(["cupy", "torch"])
def test_pinned_arrays_are_streamed(backend):
    if backend.framework == "cupy":
        values = pytest.importorskip("cupyx").empty_pinned((4000, 1000), "float32")
    else:
        values = pytest.importorskip("torch").empty(4000, 1000, pin_memory=True).numpy()
    for rows in (values, values[:10]):
        rows[...] = numbers(*rows.shape)
        wanted = stencil(rows)
        braid.pipeline(stencil, rows, rows, halo=2, **backend.options)
        assert_same(rows, wanted)


@everywhere
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("how", ["raise", "interrupt"])
def test_an_exception_or_ctrl_c_ends_the_run_cleanly(backend, tmp_path, order, how):
    values = np.array(numbers(100, 3), order=order)
    path = tmp_path / "out"
    path.write_bytes(b"old")
    kept = []

    def function(x):
        kept.append(x)
        if len(kept) == 4 and how == "raise":
            raise KeyError("mine")
        if len(kept) == 4:
            signal.raise_signal(signal.SIGINT)
        return x

    with pytest.raises(KeyError if how == "raise" else KeyboardInterrupt):
        braid.pipeline(function, values, braid.File(path, "float32", (3,)), chunk_rows=5, **backend.options)
    assert len(kept) == 4
    assert path.read_bytes() == b"old"

    braid.pipeline(stencil, values + 1, braid.File(path, "float32", (3,)), halo=2, chunk_rows=5, **backend.options)
    assert_same(np.fromfile(path, "float32").reshape(100, 3), stencil(values + 1))


@on(["cupy stand-in"])
def test_an_exception_leaves_nothing_running(backend):
    ended = []

    def function(x):
        cupy_stand_in.launch(lambda: ended.append(True), 0.1)
        raise KeyError

    with pytest.raises(KeyError):
        braid.pipeline(function, numbers(10), [], chunk_rows=2, **backend.options)
    assert ended == [True]


@everywhere
def test_a_wrong_result_is_refused(backend):
    values = numbers(20, 3)

    def run(function, dtype="float32"):
        braid.pipeline(function, values, np.zeros((20, 3), dtype), halo=1, chunk_rows=5, **backend.options)

    with pytest.raises(ValueError, match=r"has the shape \(4, 3\), but must have \(6, 3\)"):
        run(lambda x: x[1:-1])
    with pytest.raises(ValueError, match=r"has the shape \(6, 1\).*the output's rows"):
        run(lambda x: x[:, :1])
    with pytest.raises(TypeError, match="float32, but must have .*int32"):
        run(lambda x: x, "int32")
    with pytest.raises(TypeError, match="not float"):
        run(lambda x: 1.0)
    with pytest.raises(ValueError, match="1 in all, but gave 0"):
        run(lambda x: None)


X = numbers(10)
MISUSES = [
    (ValueError, "needs an input", [], X, {}),
    (ValueError, "the output has 9 rows, but the input has 10", X, numbers(9), {}),
    (ValueError, "input 2 has 5 rows", [X, X[::2]], [], {}),
    (ValueError, "read-only", X, np.frombuffer(bytes(40), "float32"), {}),
    (ValueError, "no axis", numbers(), [], {}),
    (ValueError, "hold nothing", numbers(10, 0), [], {}),
    (ValueError, "overlap", X[::-1], X, {}),
    (ValueError, "overlap", X, [X, X], {}),
    (ValueError, "not negative", X, X, {"halo": -1}),
    (ValueError, "at least 1", X, X, {"chunk_rows": 0}),
    (ValueError, "framework must be one of 'cupy', 'torch'", X, X, {"framework": "jax"}),
    (ValueError, "not a regular file", braid.File(os.devnull, "int8"), [], {}),
    (ValueError, "input is a braid.File, which is raw", braid.File("in.npy", "float32"), [], {}),
    (ValueError, "output is a braid.File, which is raw", X, braid.File("absent/out.npy", "float32"), {}),
    (ValueError, "null byte", X, braid.File("absent/out\0", "float32"), {}),
    (ValueError, "output 1 and output 2 are one file", X, [braid.File(f"{at}out", "f4") for at in ("", "./")], {}),
    (TypeError, "chunk_rows must be a whole number", X, X, {"chunk_rows": 1e6}),
    (TypeError, "halo must be a whole number", X, X, {"halo": 2.0}),
    (TypeError, "bare path", "in.npy", X, {}),
    (TypeError, "not float", [1.0], X, {}),
    (FileNotFoundError, "absent", braid.File("absent", "int8"), [], {}),
    (OSError, "absent", X, braid.File("absent/out", "float32"), {}),
]


@pytest.mark.parametrize(("error", "words", "inputs", "outputs", "options"), MISUSES, ids=[row[1] for row in MISUSES])
def test_misuse_is_refused_before_the_function_runs(error, words, inputs, outputs, options):
    with pytest.raises(error, match=words):
        braid.pipeline(pytest.fail, inputs, outputs, **(PLAIN | options))


def test_a_path_of_two_bytes_is_a_file_and_no_address(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X.tofile("in")
    braid.pipeline(lambda x: x + 1, braid.File("in", "float32"), braid.File("é", "float32"), **PLAIN)
    assert_same(np.fromfile("é", "float32"), X + 1)


def test_a_file_is_refused_if_it_is_opened_twice_or_ends_within_a_row(tmp_path):
    path = tmp_path / "raw"
    numbers(20).tofile(path)
    whole = np.memmap(path, "float32")
    for source in (np.memmap(path, "float32", "r"), braid.File(path, "float32")):
        with pytest.raises(ValueError, match="one file, opened twice"):
            braid.pipeline(stencil, source, whole, halo=2, **PLAIN)
    with pytest.raises(ValueError, match="no whole number of rows"):
        braid.pipeline(stencil, braid.File(path, "float32", (3,)), [], **PLAIN)

    halves = [np.memmap(path, "float32", offset=offset, shape=10) for offset in (0, 40)]
    braid.pipeline(stencil, *halves, halo=2, **PLAIN)
    assert_same(np.array(whole[10:]), stencil(numbers(20)[:10]))


def test_threads_can_run_pipelines_at_once():
    values = [numbers(1000, 50) + number for number in range(4)]
    wanted = [stencil(each) for each in values]
    options = {"halo": 2, "chunk_rows": 30, **PLAIN}
    threads = [threading.Thread(target=braid.pipeline, args=(stencil, each, each), kwargs=options) for each in values]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert_same(np.array(values), np.array(wanted))


@pytest.mark.parametrize(
    "call",
    ["to_device(x, framework='numpy')", "to_host(x, device='host')", "pipeline(abs, x, x, framework='numpy')"],
)
def test_python_can_exit_while_a_daemon_thread_is_at_work(python, call):
    done = python(f"""
        import braid, threading, numpy as np

        def prefetch():
            x = np.ones((1000, 1000), "float32", order="F")
            while True:
                braid.{call}
                has_begun.set()

        has_begun = threading.Event()
        threading.Thread(target=prefetch, daemon=True).start()
        has_begun.wait()
        """)
    assert done.stderr == ""


@pytest.mark.parametrize("step", [1, -1])
def test_host_memory_does_not_grow_with_the_arrays(step):
    values = np.ones((300, 1 << 18), "float32")[::step]
    pinned = []
    tracemalloc.start()
    braid.pipeline(lambda x: pinned.append(_core.Device.host().pinned_bytes) or x, values, values, halo=1, **PLAIN)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0 < max(pinned) + peak <= 256 << 20 < values.nbytes


@pytest.mark.parametrize("wanted", [True, False])
def test_progress_shows_on_a_terminal_and_is_wiped(wanted, capsys):
    ours, theirs = os.openpty()
    with open(theirs, "w") as terminal, contextlib.redirect_stderr(terminal):
        braid.pipeline(lambda x: None, numbers(1 << 20), [], chunk_rows=1 << 18, progress=wanted, **PLAIN)
        print("end", end="", file=terminal, flush=True)
        shown = b""
        while not shown.endswith(b"end"):
            shown += os.read(ours, 4096)
    os.close(ours)
    assert shown.startswith(b"\rbraid:  25% of 4 MiB" if wanted else b"end")
    assert shown.endswith(b"\r\x1b[Kend") == wanted

    braid.pipeline(lambda x: None, X, [], **PLAIN)
    assert capsys.readouterr() == ("", "")
    with contextlib.redirect_stderr(types.SimpleNamespace(write=pytest.fail)):
        braid.pipeline(lambda x: None, X, [], **PLAIN)
