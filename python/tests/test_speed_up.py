import os
import re
import textwrap

import pytest
from backends import on

LAUNCHES = """
import ctypes, os, time

# As compiled code would, unseen by Python.
dlopen = ctypes.CDLL("libc.so.6").dlopen
dlopen.restype = ctypes.c_void_p
driver = ctypes.CDLL(None, handle=dlopen(NAME.encode(), os.RTLD_NOW))
handle = ctypes.c_void_p()
driver.cuDevicePrimaryCtxRetain(ctypes.byref(handle), 0)
driver.cuCtxSetCurrent(handle)
driver.cuModuleGetFunction(ctypes.byref(handle), None, b"nothing")
for i in range(1, 5001):
    assert driver.cuLaunchKernel(handle, i, 1, 1, 1, 1, 1, 0, None, None, None) == 0
    if i % 500 == 0:
        time.sleep(0.001)
assert driver.cuStreamSynchronize(None) == 0
"""


@pytest.fixture
def script(python, built):
    return lambda source: python("import braid\n" + textwrap.dedent(source), LD_LIBRARY_PATH=built("lib/stand-in"))


def queued_in(done):
    if len(os.sched_getaffinity(0)) == 1:
        pytest.skip("there is no CPU for the queue's thread")
    return int(re.search(r"braid run: queued (\d+) of \d+ GPU operations", done.stderr)[1])


@pytest.mark.parametrize("name", ["libcuda.so.1", "libcuda.so", "{folder}/libcuda.so.1"])
def test_launches_are_queued_however_the_driver_is_opened(script, built, name):
    name = name.format(folder=built("lib/stand-in"))
    assert queued_in(script(f"braid.speed_up(without='timing')\nNAME = {name!r}\n{LAUNCHES}")) > 0


def test_the_commands_flags_are_keywords(script):
    launches = f"NAME = 'libcuda.so.1'\n{LAUNCHES}"
    assert queued_in(script(f"braid.speed_up(without=['graphs', 'queue'])\n{launches}")) == 0
    queues = "import os\nassert os.environ['CUDA_DEVICE_MAX_CONNECTIONS'] == '32'\n"
    assert script(f"braid.speed_up(quiet=True, queues=32)\n{queues}{launches}").stderr == ""


def test_programs_that_it_starts_are_covered(script):
    child = f"NAME = 'libcuda.so.1'\n{LAUNCHES}"
    done = script(f"""
        import subprocess, sys
        braid.speed_up(without="timing")
        subprocess.run([sys.executable, "-c", {child!r}], check=True)
        """)
    assert queued_in(done) > 0


@pytest.mark.parametrize(
    ("earlier", "options", "words"),
    [
        ("import ctypes; ctypes.CDLL('libcuda.so')", "", "too late: CUDA is already loaded"),
        ("braid.speed_up(); braid.speed_up()", "without='graphs'", "other options"),
        ("pass", "without='grahps'", "grahps"),
    ],
)
def test_it_says_why_it_cannot(script, earlier, options, words):
    done = script(f"""
        {earlier}
        try:
            braid.speed_up({options})
        except RuntimeError as error:
            print(error)
        """)
    assert words in done.stdout


def test_only_the_drivers_own_names_are_found_and_the_newest_too(script):
    script("""
        import ctypes
        braid.speed_up()
        driver = ctypes.CDLL("libcuda.so.1")
        assert hasattr(driver, "cuFutureCall") and not hasattr(driver, "cuMemPoolCreate")
        """)


def test_with_no_driver_it_says_so_and_changes_nothing(python, no_driver):
    done = python("import braid, os\nbefore = dict(os.environ)\nbraid.speed_up()\nassert os.environ == before")
    assert "no driver" in done.stderr


@on(["cupy", "torch"])
def test_a_framework_gives_the_same_result_on_a_gpu(backend, python):
    source = f"""
        import braid, hashlib, numpy as np, os
        if os.environ["FAST"]:
            braid.speed_up(without="timing")
        import {backend.framework} as framework

        x = braid.to_device(np.linspace(0, 1, 1024, dtype="float32"))
        for _ in range(2000):
            x = framework.sin(x * 1.5 + 0.25)
        print(hashlib.sha1(braid.to_host(x)).hexdigest())
        """
    fast = python(source, FAST="1")
    assert fast.stdout == python(source, FAST="").stdout
    assert queued_in(fast) > 0


def test_it_does_nothing_under_braid_check(python):
    source = "import os, braid; braid.speed_up(); assert 'libbraid-run' not in os.environ.get('LD_PRELOAD', '')"
    assert "under braid check" in python(source, CUDA_INJECTION64_PATH="/lib/braid/libbraid-check.so").stderr
