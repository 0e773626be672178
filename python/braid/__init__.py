"""Keeps NVIDIA GPUs busy: explains and speeds up CUDA programs, and streams arrays through the GPU.

Importing braid loads neither CUDA nor a framework.
"""

import importlib

__all__ = ["File", "Report", "diff", "explain", "pipeline", "record", "speed_up", "to_device", "to_host"]

# Each import here, even that of `typing`, would slow each start of the command.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from braid._pipeline import pipeline
    from braid._record import record
    from braid._reports import Report, diff, explain
    from braid._rows import File
    from braid._speed_up import speed_up
    from braid._transfer import to_device, to_host

    __version__: str
else:
    _MODULES = {
        "File": "_rows",
        "Report": "_reports",
        "diff": "_reports",
        "explain": "_reports",
        "pipeline": "_pipeline",
        "record": "_record",
        "speed_up": "_speed_up",
        "to_device": "_transfer",
        "to_host": "_transfer",
    }

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version("braid-cuda")
        if name not in _MODULES:
            raise AttributeError(f"module 'braid' has no attribute {name!r}")
        return getattr(importlib.import_module(f"braid.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})
