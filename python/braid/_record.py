"""Records one block of this process.

`braid record` collects and writes the records as always. Its program is a shell that only hands over its variables and
waits, and this process sends in the shell's place.
"""

import ctypes
import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from braid import _command, _launcher
from braid._command import StrPath

_LIBRARY_VARIABLE = "CUDA_INJECTION64_PATH"
_PLACEHOLDER = ["/bin/sh", "-c", r"env -0; printf '\0'; read -r status; exit ${status:-0}"]
_FAILED_WRITE = re.compile(rb"(holds only the start of the run|did not get the whole recording)$", re.MULTILINE)
_recording = threading.Lock()


@contextmanager
def _collector(path: StrPath) -> Iterator[dict[str, str]]:
    """Gives the variables that make a process send to it. The file is complete once this has ended."""
    owner = os.getpid()
    with tempfile.TemporaryFile() as said:
        # In a session of its own, so that Ctrl-C ends the block and not the recording.
        command = subprocess.Popen(
            [
                _launcher.EXECUTABLE,
                "record",
                "--no-explain",
                *_command.flags(output=os.fspath(path)),
                "--",
                *_PLACEHOLDER,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=said,
            env=_launcher.environment(),
            start_new_session=True,
        )
        assert command.stdout is not None
        listing = b""
        status = 1
        try:
            while not listing.endswith(b"\0\0") and (more := os.read(command.stdout.fileno(), 1 << 16)):
                listing += more
            if listing:
                given = _launcher.variables_in(listing).items()
                yield {
                    name: value for name, value in given if name.startswith("BRAID_RECORD_") or "_INJECTION64_" in name
                }
            status = 0
        finally:
            if os.getpid() == owner:
                # A line, since a forked worker may be keeping the pipe open. After a failure, the command keeps an
                # earlier recording if it has no new one.
                command.communicate(b"%d\n" % status)
                said.seek(0)
                words = said.read()
                if not listing:
                    raise _command.failure(words, command.returncode)
                # The command's status is the block's.
                if status == 0 and _FAILED_WRITE.search(words):
                    raise OSError(str(_command.failure(words, 0)))
                _command.pass_on(words)


@contextmanager
def record(path: StrPath = "braid.json.gz") -> Iterator[None]:
    """Records the CUDA calls and GPU work of a block, from every thread, for `explain` and `diff`.

    It waits for the GPU as the block begins and ends. The file is written even if the block raises.
    Raises RuntimeError, before the block runs, if there is no driver or CUPTI, or if a profiler is already at work;
    and OSError, after it, if the file did not get the whole recording.
    """
    if os.environ.get(_LIBRARY_VARIABLE) or not _recording.acquire(blocking=False):
        raise RuntimeError("this process is already being recorded, by braid or by another profiler")
    try:
        with _collector(path) as variables:
            library = ctypes.CDLL(variables[_LIBRARY_VARIABLE])
            before = {name: os.environ[name] for name in variables if name in os.environ}
            try:
                os.environ.update(variables)
                if not library.braid_begin_block():
                    raise RuntimeError(
                        "CUPTI would not record; the cause is on standard error. Is another profiler at work?"
                    )
                yield
            finally:
                library.braid_end_block()
                for name in variables:
                    os.environ.pop(name, None)
                os.environ.update(before)
    finally:
        _recording.release()
