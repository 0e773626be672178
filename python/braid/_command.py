"""Runs the `braid` command for the module's functions."""

import os
import subprocess
import sys
from collections.abc import Sequence

from braid._launcher import EXECUTABLE, environment

StrPath = str | os.PathLike[str]


def flags(**values: object) -> list[str]:
    """A flag for each value that is not None. Each is one word, so no value is taken for a flag."""
    # The command would take the next word for an empty one.
    if empty := [name for name, value in values.items() if value == ""]:
        raise ValueError(f"{empty[0]} is empty")
    return [f"--{name}={value}" for name, value in values.items() if value is not None]


def failure(said: bytes, status: int) -> RuntimeError:
    return RuntimeError(
        said.decode(errors="replace").strip().removeprefix("braid: ") or f"braid ended with status {status}"
    )


def pass_on(said: bytes) -> None:
    """A notebook shows Python's standard error, but not the descriptor's."""
    print(said.decode(errors="replace"), end="", file=sys.stderr)


def output_of(arguments: Sequence[str]) -> bytes:
    done = subprocess.run(
        [EXECUTABLE, *arguments], check=False, stdin=subprocess.DEVNULL, capture_output=True, env=environment()
    )
    if done.returncode != 0:
        raise failure(done.stderr, done.returncode)
    pass_on(done.stderr)
    return done.stdout
