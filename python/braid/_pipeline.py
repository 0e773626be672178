"""Streams arrays and files through a function written with CuPy or PyTorch."""

import operator
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from braid import _core
from braid._device_arrays import CudaStream, Device, checked_device, wait_for
from braid._exit import holding_up_exit, leave_if_exiting
from braid._frameworks import CuPy, Framework, PyTorch, choose
from braid._host_arrays import HostArray, type_name
from braid._progress import progress_line
from braid._rows import File, Rows, common_length

Arrays = HostArray | File | Sequence[HostArray | File]

# These are worked out, not measured. Python and a framework spend some hundreds of microseconds on a chunk, which is
# what PCIe takes for the C++ pipeline's 8 MiB. So chunks are larger, if the run still has enough of them to overlap.
MIN_CHUNK_BYTES = 4 << 20
MAX_CHUNK_BYTES = 32 << 20
WANTED_CHUNKS = 32
# In each direction.
BYTES_IN_FLIGHT = 192 << 20
MIN_DEPTH, MAX_DEPTH = 2, 12
# A strided array's chunks are in pinned memory too.
STRIDED_BYTES_IN_FLIGHT = 32 << 20


def _listed(given: object, role: str) -> list[Rows]:
    is_output = role == "output"
    if not isinstance(given, list | tuple):
        return [Rows(given, f"the {role}", is_output=is_output)]
    return [Rows(each, f"{role} {number}", is_output=is_output) for number, each in enumerate(given, 1)]


def _row_count(given: Any, keyword: str) -> int:
    if not hasattr(given, "__index__"):
        raise TypeError(f"{keyword} must be a whole number of rows, not {given!r}")
    return operator.index(given)


def _checked_halo(halo: int | tuple[int, int], length: int) -> tuple[int, int]:
    sides = [_row_count(side, "halo") for side in (halo if isinstance(halo, list | tuple) else (halo, halo))]
    if len(sides) != 2 or min(sides) < 0:
        raise ValueError(f"halo must be a number of rows or a pair (before, after), and not negative, but is {halo!r}")
    return min(sides[0], length), min(sides[1], length)


def _chunking(length: int, row_bytes: int, halo: int, chunk_rows: int | None, *, strided: bool) -> tuple[int, int]:
    """The rows of a chunk, and how many chunks are in flight."""
    in_flight = STRIDED_BYTES_IN_FLIGHT if strided else BYTES_IN_FLIGHT
    if chunk_rows is None:
        wanted = min(max(length * row_bytes // WANTED_CHUNKS, MIN_CHUNK_BYTES), MAX_CHUNK_BYTES, in_flight // 4)
        # A halo is copied and computed for each chunk that sees it.
        chunk_rows = max(wanted // row_bytes, 4 * halo, 1)
    elif (chunk_rows := _row_count(chunk_rows, "chunk_rows")) < 1:
        raise ValueError(f"chunk_rows must be at least 1, not {chunk_rows}")
    chunk_rows = min(chunk_rows, max(length, 1))
    return chunk_rows, min(max(in_flight // ((chunk_rows + halo) * row_bytes), MIN_DEPTH), MAX_DEPTH)


def _results_in(returned: object, count: int) -> Sequence[Any]:
    results = () if returned is None else returned if isinstance(returned, list | tuple) else (returned,)
    if len(results) != count:
        raise ValueError(f"the function must return an array for each output, {count} in all, but gave {len(results)}")
    return results


def _check_result(result: Any, rows: int, output: Rows, slot: Any, framework: Framework) -> None:
    """Nothing is broadcast or cast, which would hide a mistake."""
    subject = f"the function's result for {output.name}"
    if not framework.owns(result):
        raise TypeError(f"{subject} must be a {framework.name}.{framework.array_class}, not {type_name(result)}")
    if tuple(result.shape) != (rows, *output.row_shape):
        rule = "a row for each that the function was given, with the halo"
        if tuple(result.shape[:1]) == (rows,):
            rule = "the File's row_shape" if isinstance(output.place, File) else "the shape of the output's rows"
        raise ValueError(
            f"{subject} has the shape {tuple(result.shape)}, but must have {(rows, *output.row_shape)}: {rule}"
        )
    if result.dtype != slot.dtype:
        raise TypeError(f"{subject} has the dtype {result.dtype}, but must have {slot.dtype}")


@holding_up_exit()
def pipeline(
    function: Callable[..., Any],
    inputs: Arrays,
    outputs: Arrays,
    *,
    halo: int | tuple[int, int] = 0,
    chunk_rows: int | None = None,
    framework: str | ModuleType | None = None,
    device: Device | None = None,
    stream: CudaStream | None = None,
    progress: bool = True,
) -> None:
    """Streams arrays or files of any size through the GPU, in chunks along the first axis, with the copies overlapped.

    `function(*chunks)` is called on this thread for each chunk in order, with the framework's current stream set.
    It gets each input's rows with up to `halo` more on each side, and returns as many rows for each output; braid drops
    the halo. It may keep or change its arguments.

    `framework` is "cupy" or "torch", by default the one that is imported; `device` and `stream` are as for `to_device`.
    It returns when all is written. The function's exceptions, and Ctrl-C, come out with nothing left running; an output
    array may then be partly written.
    """
    if not callable(function):
        raise TypeError(f"function must be callable, not {type_name(function)}")
    sources, targets = _listed(inputs, "input"), _listed(outputs, "output")
    if not sources:
        raise ValueError("a pipeline needs an input")
    length = common_length(sources + targets)
    before, after = _checked_halo(halo, length)
    row_bytes = max(sum(rows.row_bytes for rows in side) for side in (sources, targets))
    strided = any(rows.is_strided for rows in sources + targets)
    chunk_rows, depth = _chunking(length, row_bytes, before + after, chunk_rows, strided=strided)
    chosen = choose(framework, checked_device(device), (CuPy, PyTorch))

    def compute(memories: list[Any], rows: int, first: int, own_rows: int) -> None:
        leave_if_exiting()
        slots = [
            chosen.wrap(memory, (own_rows if each.is_output else rows, *each.row_shape), each.dtype)
            for memory, each in zip(memories, sources + targets, strict=True)
        ]
        # Later uploads overwrite the slots, and the function may keep a view, or autograd the whole, without a thought.
        results = _results_in(function(*map(chosen.copied, slots[: len(sources)])), len(targets))
        for result, output, slot in zip(results, targets, slots[len(sources) :], strict=True):
            _check_result(result, rows, output, slot, chosen)
            chosen.assign(slot, result[first : first + own_rows])

    with chosen.selected(), chosen.side_stream() as side, progress_line(length, row_bytes, wanted=progress) as draw:
        wait_for(stream, chosen.device)
        given = [rows.for_core() for rows in sources], [rows.for_core() for rows in targets]
        _core.pipeline(side, *given, (before, after), chunk_rows, depth, compute, draw)
