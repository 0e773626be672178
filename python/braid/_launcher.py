"""Starts the `braid` command that the wheel holds. It imports little, since each `braid run` waits for it."""

import glob
import os
import signal
import sys
from collections.abc import Mapping

PREFIX = os.path.dirname(os.path.realpath(__file__))
EXECUTABLE = os.path.join(PREFIX, "bin", "braid")


def variables_in(listing: bytes) -> dict[str, str]:
    """Reads the output of `env -0`."""
    pairs = (os.fsdecode(entry).partition("=") for entry in listing.split(b"\0") if entry)
    return {name: value for name, _, value in pairs}


def environment(variables: Mapping[str, str] = os.environ) -> dict[str, str]:
    """Those, with the folders in which pip and conda put CUPTI and the Sanitizer library."""
    given = variables.get("BRAID_NVIDIA_PATH", "").split(":")
    patterns = (os.path.join(glob.escape(entry), "nvidia/*/lib") for entry in sys.path if entry)
    wheels = [folder for pattern in patterns for folder in sorted(glob.glob(pattern))]
    folders = dict.fromkeys(filter(None, [*given, *wheels, os.path.join(sys.prefix, "lib")]))
    return {**variables, "BRAID_NVIDIA_PATH": ":".join(folders)}


def main() -> None:
    # Python ignores these signals and may set a locale. The programs that braid runs would inherit both.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    with open("/proc/self/environ", "rb") as at_start:
        variables = variables_in(at_start.read())
    os.execve(EXECUTABLE, [EXECUTABLE, *sys.argv[1:]], environment(variables))
