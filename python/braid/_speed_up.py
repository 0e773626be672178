"""`braid run`, for a process that has already started."""

import ctypes
import os
import sys
from collections.abc import Iterable

from braid import _command, _launcher

_DRIVER = "libcuda.so.1"
_LIBRARY = os.path.join(_launcher.PREFIX, "lib/braid/libbraid-run.so")
_has_taken_over = False


def _loaded_driver() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL(_DRIVER, os.RTLD_NOLOAD)
    except OSError:
        return None


def _take_over() -> None:
    global _has_taken_over
    # The driver goes first, or the loader would take braid's library for it.
    ctypes.CDLL(_DRIVER)
    take_over = ctypes.CDLL(_LIBRARY).braid_run_take_over
    take_over.restype = ctypes.c_bool
    _has_taken_over = take_over()
    if not _has_taken_over:
        raise RuntimeError("this system does not let braid redirect the driver; start Python with `braid run --`")


def speed_up(*, without: str | Iterable[str] = (), queues: int | None = None, quiet: bool = False) -> None:
    """Gives this process, and those that it starts, what `braid run` does: cheaper launches, graphs and faster copies.

    The keywords are the command's flags. Call it before importing PyTorch, CuPy or JAX: once CUDA is loaded, it raises
    RuntimeError. A second call does nothing, but cannot change the options. With no driver, or under `braid check`, it
    says so, and the program runs as it is.
    """
    if os.environ.get("CUDA_INJECTION64_PATH", "").endswith("/libbraid-check.so"):
        print("braid: speed_up() does nothing under braid check", file=sys.stderr)
        return
    driver = _loaded_driver()
    if driver is not None and not (_has_taken_over or hasattr(driver, "braid_run_library")):
        raise RuntimeError(
            "braid.speed_up() came too late: CUDA is already loaded. Call it before importing PyTorch, CuPy or JAX; "
            "in a notebook, restart the kernel first"
        )

    names = without if isinstance(without, str) else ",".join(without)
    options = _command.flags(without=names or None, queues=queues) + (["--quiet"] if quiet else [])
    given = _launcher.variables_in(_command.output_of(["run", *options, "--", "env", "-0"]))
    changed = dict(given.items() - _launcher.environment().items())
    if driver is not None:
        if any(name.startswith(("BRAID_RUN_", "CUDA_")) for name in changed):
            raise RuntimeError("braid already speeds this process up, with other options. Restart it to change them")
    elif "LD_PRELOAD" in changed:
        os.environ.update(changed)
        _take_over()
