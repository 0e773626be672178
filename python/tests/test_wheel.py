import importlib.metadata
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import braid
import pytest
from braid import _core

COMMAND = Path(sysconfig.get_path("scripts"), "braid")
PACKAGE = Path(braid.__file__).parent
GLIBC = r"lib(c|m|dl|rt|pthread)\.so|ld-linux|linux-vdso"


def output_of(*arguments):
    return subprocess.check_output(arguments, text=True)


def test_the_command_has_the_packages_version():
    assert output_of(COMMAND, "--version") == f"braid {importlib.metadata.version('braid-cuda')}\n"


def test_the_command_works_with_no_gpu(recordings, tmp_path):
    scenario = tmp_path / "scenario.toml"
    scenario.write_text('steps = [{ op = "kernel", us = 123 }]\n')
    assert "123" in output_of(COMMAND, "sim", scenario)
    assert "100%" in output_of(COMMAND, "occupancy", "--cc", "9.0", "--threads", "256", "--registers", "32")
    traces = [recordings / f"pageable.{run}.json.gz" for run in ("before", "after")]
    assert "ageable" in output_of(COMMAND, "explain", traces[0])
    assert "as fast" in output_of(COMMAND, "diff", "--range", "measured", *traces)


def test_a_program_keeps_its_status_and_signals():
    assert subprocess.call([COMMAND, "run", "--quiet", "sh", "-c", "exit 7"]) == 7
    ignored = ["grep", "SigIgn", "/proc/self/status"]
    assert output_of(COMMAND, "run", "--quiet", *ignored) == output_of(*ignored)


def test_a_program_gets_no_locale_that_python_set(monkeypatch):
    for name in ("LC_ALL", "LC_CTYPE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LANG", "C")
    assert "LC_CTYPE" not in output_of(COMMAND, "run", "--quiet", "env")


def test_it_holds_what_the_command_loads_into_programs(built):
    names = {library.name for library in built("lib/braid").glob("libbraid-*.so")}
    assert "libbraid-run.so" in names
    assert names <= {library.name for library in (PACKAGE / "lib/braid").iterdir()}


def test_importing_loads_no_cuda_and_no_framework(python, built):
    python(
        """
        import sys
        import braid

        assert "numpy" not in sys.modules
        assert all(getattr(braid, name) for name in braid.__all__) and set(braid.__all__) <= set(dir(braid))
        assert not {"cupy", "torch", "jax"} & set(sys.modules)
        assert "libcuda" not in open("/proc/self/maps").read()
        """,
        LD_LIBRARY_PATH=built("lib/stand-in"),
    )


def test_it_needs_no_library_that_manylinux_lacks():
    if "manylinux" not in importlib.metadata.distribution("braid-cuda").read_text("WHEEL"):
        pytest.skip("this was built in place, with this machine's libraries")

    def needs_of(path):
        lines = output_of("ldd", path).splitlines()
        return {line.split()[0] for line in lines if str(PACKAGE.parent) not in line and not re.search(GLIBC, line)}

    assert needs_of(PACKAGE / "bin/braid") <= {"libstdc++.so.6", "libgcc_s.so.1", "libz.so.1"}
    libraries = list(PACKAGE.rglob("*.so"))
    assert len(libraries) > 1
    for library in libraries:
        assert not needs_of(library), library


def test_the_module_keeps_its_cuda_runtime_to_itself():
    assert output_of("nm", "--dynamic", "--defined-only", _core.__file__).split()[2:] == ["PyInit__core"]


def test_it_ships_its_types():
    assert {"py.typed", "_core.pyi"} <= {path.name for path in PACKAGE.iterdir()}


def test_the_benchmark_reports_a_skip_with_no_gpu(no_driver):
    assert output_of(sys.executable, Path(__file__).parents[2] / "bench/python/copies.py").startswith("skipped: ")


def test_the_benchmark_runs_on_the_host_device():
    table = output_of(sys.executable, Path(__file__).parents[2] / "bench/python/copies.py", "--try-on-host")
    assert all(row in table for row in ("to_device", "to_host", "pipeline", "extra host memory"))
