import gzip
import importlib.metadata
import json
import subprocess
import sys
import textwrap

import braid
import pytest
from backends import numbers, on

PRELUDE = """
import ctypes, os, signal, time
import braid

cuda = ctypes.CDLL("libcuda.so.1")
# The stand-in takes this name before the real CUPTI, which it loads for the names of calls.
ctypes.CDLL("libcupti.so.13")
"""


@pytest.fixture
def stand_in(built, tmp_path):
    """Variables that make one stand-in the driver, and the CUPTI of NVIDIA's wheels for CUDA 12 and 13."""
    library = built("tests/tool/record/libcudart-stand-in.so")
    wheels = ["site/nvidia/cu13/lib/libcupti.so.13", "site/nvidia/cuda_cupti/lib/libcupti.so.12"]
    for name in ["driver/libcuda.so.1", "driver/libcupti.so.13", *wheels]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).symlink_to(library)
    return {"LD_LIBRARY_PATH": tmp_path / "driver", "PYTHONPATH": tmp_path / "site"}


@pytest.fixture
def script(python, stand_in):
    return lambda source: python(PRELUDE + textwrap.dedent(source), **stand_in)


def events_in(path):
    return json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]


def calls_in(path):
    return [event["name"] for event in events_in(path) if event.get("cat") in ("cuda_runtime", "cuda_driver")]


def is_whole(path):
    return [event["args"]["cut_short"] for event in events_in(path) if event["name"] == "braid_end"] == [False]


@pytest.mark.parametrize("earlier", ["pass", "cuda.cudaFree(None)"], ids=["before CUDA", "after CUDA"])
def test_each_block_gets_its_own_calls(script, tmp_path, earlier):
    script(f"""
        variables = dict(os.environ)
        {earlier}
        with braid.record("first.json.gz"):
            cuda.cudaDeviceSynchronize()
        cuda.cudaFree(None)
        waits = cuda.stand_in_context_waits()
        with braid.record("second.json.gz"):
            assert cuda.stand_in_context_waits() == waits + 1
            cuda.stand_in_call(b"cuLaunchKernel")
        assert cuda.stand_in_context_waits() == waits + 2
        assert not cuda.stand_in_traces_kernels() & 1
        assert dict(os.environ) == variables
        """)
    first, second = tmp_path / "first.json.gz", tmp_path / "second.json.gz"
    assert (calls_in(first), calls_in(second)) == (["cudaDeviceSynchronize"], ["cuLaunchKernel"])
    assert is_whole(first) and is_whole(second)
    (site,) = (event["args"]["site"] for event in events_in(first) if event["name"] == "cudaDeviceSynchronize")
    assert "script.py(" in site
    assert braid.explain(second).files[0].source == "braid"


def test_the_file_is_written_if_the_block_is_interrupted(script, tmp_path):
    script("""
        os.setpgid(0, 0)
        try:
            with braid.record():
                cuda.cudaDeviceSynchronize()
                os.killpg(0, signal.SIGINT)
                time.sleep(60)
        except KeyboardInterrupt:
            pass
        """)
    assert calls_in(tmp_path / "braid.json.gz") == ["cudaDeviceSynchronize"]
    assert is_whole(tmp_path / "braid.json.gz")


def test_a_block_that_raises_at_once_still_replaces_the_file(script, tmp_path):
    script("""
        with braid.record():
            cuda.cudaDeviceSynchronize()
        try:
            with braid.record():
                raise KeyError
        except KeyError:
            pass
        """)
    assert calls_in(tmp_path / "braid.json.gz") == []


def test_forked_workers_neither_end_nor_prolong_the_recording(script, tmp_path):
    script("""
        released, release = os.pipe()
        with braid.record():
            if os.fork() == 0:
                os.close(release)
                os.read(released, 1)
                os._exit(0)
            leaver = os.fork()
            if leaver == 0:
                raise SystemExit
            os.waitpid(leaver, 0)
            cuda.cudaDeviceSynchronize()
        """)
    assert calls_in(tmp_path / "braid.json.gz") == ["cudaDeviceSynchronize"]
    assert is_whole(tmp_path / "braid.json.gz")


def test_a_block_is_refused_while_another_profiler_works(script, tmp_path):
    said = script("""
        def refusal(path="refused.json.gz"):
            try:
                with braid.record(path):
                    raise SystemExit("the block ran")
            except RuntimeError as error:
                print(error)

        with braid.record():
            refusal()
        refusal("absent/file")
        cuda.cuptiSubscribe(ctypes.byref(ctypes.c_void_p()), cuda.cudaGetLastError, None)
        earlier = open("braid.json.gz", "rb").read()
        refusal("braid.json.gz")
        assert open("braid.json.gz", "rb").read() == earlier
        cuda.cuptiUnsubscribe(None)
        with braid.record():
            cuda.cudaDeviceSynchronize()
        """)
    nested, unwritable, taken = said.stdout.splitlines()
    assert "already being recorded" in nested
    assert "absent/file" in unwritable
    assert "another profiler" in taken
    assert "CUPTI is already in use" in said.stderr
    assert calls_in(tmp_path / "braid.json.gz") == ["cudaDeviceSynchronize"]


@pytest.mark.parametrize(("driver", "found"), [(13000, "cu13"), (14000, "cu13"), (12080, "cuda_cupti")])
def test_the_command_takes_the_wheels_cupti_that_the_driver_serves(stand_in, tmp_path, driver, found):
    # A copy, since the loader would give the driver's name for the same file.
    driver_file = tmp_path / "driver/libcuda.so.1"
    contents = driver_file.read_bytes()
    driver_file.unlink()
    driver_file.write_bytes(contents)
    command = [sys.executable, "-m", "braid", "record", "printenv", "BRAID_RECORD_CUPTI"]
    variables = {**stand_in, "STAND_IN_DRIVER_VERSION": str(driver), "PATH": "/usr/bin:/bin"}
    assert f"site/nvidia/{found}/lib/" in subprocess.check_output(command, cwd=tmp_path, env=variables, text=True)


def test_the_command_finds_the_cupti_of_the_extra(built, tmp_path):
    try:
        cupti = importlib.metadata.distribution("nvidia-cuda-cupti").locate_file("nvidia/cu13/lib/libcupti.so.13")
    except importlib.metadata.PackageNotFoundError:
        pytest.skip("the extra cu13 is not installed")
    command = [sys.executable, "-m", "braid", "record", "printenv", "BRAID_RECORD_CUPTI"]
    variables = {"LD_LIBRARY_PATH": built("lib/stand-in"), "PATH": "/usr/bin:/bin"}
    assert subprocess.check_output(command, cwd=tmp_path, env=variables, text=True) == f"{cupti}\n"


def test_with_no_driver_the_block_does_not_run(no_driver, tmp_path):
    with pytest.raises(RuntimeError, match="no driver"), braid.record(tmp_path / "none.json.gz"):
        pytest.fail("the block ran")


@on(["cupy", "torch", "jax"])
def test_blocks_on_a_gpu_have_their_kernels_and_streams(backend, tmp_path):
    array = backend.array(numbers(1000))
    backend.numpy(array * 2)
    for count in (30, 20):
        with braid.record(tmp_path / "block.json.gz"):
            products = [array * 2 for _ in range(count)]
        report = braid.explain(tmp_path / "block.json.gz")
        assert report.kernels == len(products)
        assert report.devices[0].name
        assert is_whole(tmp_path / "block.json.gz")
        assert any(event["name"] == "braid_stream" for event in events_in(tmp_path / "block.json.gz"))


@on(["torch"])
def test_pytorchs_profiler_works_after_a_block(backend, python):
    python("""
        import braid, torch

        x = torch.ones(10, device="cuda")
        with braid.record():
            x *= 2
        with torch.profiler.profile() as profile:
            (x * 2).cpu()
        assert any(event.device_type == torch.autograd.DeviceType.CUDA for event in profile.events())
        """)


def test_an_empty_path_is_refused():
    with pytest.raises(ValueError, match="output is empty"), braid.record(""):
        pass


def test_a_file_that_does_not_get_the_whole_recording_raises(script):
    done = script("""
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
        try:
            with braid.record("full.json.gz"):
                for _ in range(20000):
                    cuda.cudaDeviceSynchronize()
        except OSError as error:
            print(error)
        """)
    assert "full.json.gz holds only the start of the run" in done.stdout
