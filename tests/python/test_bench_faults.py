"""Faults in the simulated runtime, from the executable through to the verdict."""

import json
import re

import pytest
from executable import catalogue, failures, measure, start
from support import ROOT, hipgauge

HEADER = (ROOT / "sim" / "include" / "hip" / "hip_runtime_api.h").read_text()
CALLS = sorted({*re.findall(r"hipError_t (hip\w+)\(", HEADER), "hipLaunchKernelGGL"} - {"hipGetLastError"})


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    """Flags that choose one small benchmark of each kind, and a baseline of those."""
    folder = tmp_path_factory.mktemp("faults")
    kinds = {}
    for entry in catalogue("--suite=full", "--managed"):
        kinds.setdefault(re.sub(r"/(priority|flags|\w+(?=:\d)):\w+", "", entry["name"]), entry["name"])
    slow = r"control/(gpu|host)|on_device|idle_cpu|:\d{7}"
    chosen = [name for name in kinds.values() if not re.search(slow, name)]
    (folder / "only.txt").write_text("\n".join(chosen))
    flags = ["--managed", f"--only={folder / 'only.txt'}", "--benchmark_repetitions=1"]
    assert start(*flags, f"--benchmark_out={folder / 'clean.json'}").returncode == 0
    assert hipgauge("baseline", folder / "clean.json", "-o", folder / "baseline.json").code == 0
    return flags, folder / "baseline.json"


def judge(suite, path, *more, **fault):
    flags, baseline = suite
    process = start(*flags, *more, f"--benchmark_out={path}", **fault)
    return process, hipgauge("check", path, "--baseline", baseline, "--format", "json")


def test_an_unchanged_runtime_passes(suite, tmp_path):
    process, check = judge(suite, tmp_path / "run.json")
    assert (process.returncode, check.code) == (0, 0)


@pytest.mark.parametrize("call", CALLS)
def test_a_failure_in_any_call_gives_valid_json_no_leak_and_no_pass(suite, tmp_path, call):
    path = tmp_path / "run.json"
    # A call that always fails ends its benchmark in the first repetition, long before the sustained one.
    process, check = judge(suite, path, "--no-sustain", fail=call)
    assert process.returncode == 1, process.stderr
    assert "live handles" not in process.stderr
    assert "Sanitizer" not in process.stderr and "runtime error" not in process.stderr
    messages = failures({row["name"]: row for row in json.loads(path.read_text())["benchmarks"]}).values()
    named = "kernels::" if call == "hipLaunchKernelGGL" else f"{call} failed: hipErrorUnknown"
    assert any(named in message for message in messages)
    assert check.code == 3


@pytest.mark.parametrize(
    ("call", "slowed"),
    [
        ("hipStreamQuery", "^stream/query_"),
        ("hipMemcpy2DAsync", "^memcpy/.*/2d_async/"),
        ("hipGraphInstantiate", "^graph/(crowded/)?instantiate/"),
        ("hipExtModuleLaunchKernel", "call:ext_module$"),
        ("hipGraphExecKernelNodeSetParams", "^graph/set_node_params$"),
        ("hipIpcOpenMemHandle", "^memory/ipc/open$"),
        ("hipMemMap", "^memory/virtual/map$"),
        ("hipModuleLoadData", "^module/(crowded/)?load"),
        ("hipPointerGetAttributes", "/pointer_attributes/"),
        ("hipStreamIsCapturing", "^stream/capture_query$"),
        ("hipHostRegister", "^memory/host_register/"),
        ("hipStreamCreate", "^stream/.*create(/plain|_many)"),
    ],
)
def test_a_delay_in_one_call_turns_exactly_its_benchmarks_red(suite, tmp_path, call, slowed):
    _, check = judge(suite, tmp_path / "run.json", delay=f"{call}:20000")
    rows = json.loads(check.out)["benchmarks"]
    expected = {row["name"] for row in rows if re.search(slowed, row["name"])}
    assert check.code == 1
    assert {row["name"] for row in rows if row["verdict"] == "regressed"} == expected


def test_a_failure_in_a_later_repetition_leaves_the_other_benchmarks_whole():
    flags = [
        "--benchmark_filter=^event/(query|record)$",
        "--benchmark_repetitions=5",
        "--benchmark_format=json",
    ]
    process = start(*flags, fail="hipEventQuery:300")
    rows = [row for row in json.loads(process.stdout)["benchmarks"] if row["run_type"] == "iteration"]
    failed = {
        name: [bool(r.get("error_occurred")) for r in rows if r["name"] == name]
        for name in ("event/query", "event/record")
    }
    assert process.returncode == 1
    assert failed == {"event/query": [False, False, True, True, True], "event/record": [False] * 5}


@pytest.mark.parametrize(
    ("call", "rows", "complaint"),
    [
        ("hipMemcpyAsync", "^memcpy/[hd]2[hd]/.*/async/.*bytes:8$|both|beside", "wrong data"),
        ("hipMemcpy2DAsync", "^memcpy/.*/2d_async/", "wrong data"),
        ("hipMemcpyToSymbol", "h2d/pinned/symbol/", "wrong data"),
        ("hipMemcpy2DToArrayAsync", "h2d/pinned/array_async", "wrong data"),
        ("hipMemcpy2DFromArrayAsync", "d2h/pinned/array_async", "wrong data"),
        ("hipMemcpyPeerAsync", "peer.*:8$", "wrong data"),
        ("hipMemsetD32Async", "memset/d32_async/", "wrong data"),
        ("hipStreamWriteValue32", "write_value", "wrong data"),
        ("hipLaunchHostFunc", "host_function", "did not all run"),
        ("hipModuleLaunchKernel", "call:module", "did not all run"),
        ("hipExtModuleLaunchKernel", "call:ext_module", "did not all run"),
        ("hipModuleLaunchKernel", "^module/(un)?load", "did not all run"),
        ("hipGraphExecKernelNodeSetParams", "set_node_params", "did not all run"),
        ("hipMemcpyAsync", "alternating/copy", "wrong data"),
        ("hipMemcpy", "file_mapped|^memory/(ipc/|virtual/|malloc/bytes:1073741824)", "wrong data"),
        ("hipIpcOpenMemHandle", "^memory/ipc/", "wrong data"),
        ("hipMemMap", "^memory/virtual/", "hipErrorInvalidValue"),
        ("hipPointerGetAttributes", "pointer_attributes/memory:device", "wrong data"),
        ("hipStreamIsCapturing", "capture_query", "wrong data"),
        ("hipFuncGetAttributes", "function/get_attributes", "wrong data"),
        ("hipGraphLaunch", "^graph/.*(nodes|shape|params)", "did not all run"),
        (
            "hipLaunchKernelGGL",
            "args:|first_use|contended|shared_stream|first_launch|idle_cpu",
            "did not all run",
        ),
        ("hipPointerGetAttribute", "pointer_attribute/memory:device", "wrong data"),
        ("hipPointerGetAttributes", "crowded/pointer_attributes", "wrong data"),
        ("hipMemGetAddressRange", "address_range", "wrong data"),
        ("hipMemGetInfo", "get_info", "wrong data"),
        ("hipGetDevice", "get_device", "wrong data"),
        ("hipOccupancyMaxActiveBlocksPerMultiprocessor", "occupancy", "wrong data"),
        ("hipMemcpyAsync", "memcpy/crowded/.*enqueue|default_kind|shape:mixed", "wrong data"),
        ("hipMemsetAsync", "shape:mixed", "wrong data"),
        ("hipMemcpy", "behind_kernel|file_private", "wrong data"),
        ("hipModuleLaunchKernel", "uses:|kernels:128", "did not all run"),
        ("hipLaunchKernelGGL", "burst|ping_pong|stream:new|alternating/stream", "did not all run"),
        ("hipStreamWaitEvent", "wait_event/pending", "hipErrorNotReady"),
        ("hipLaunchKernelGGL", "device_gap", "clock that kernels read does not advance"),
        ("hipLaunchKernelGGL", "until_start", "timed out waiting for the kernel to start"),
    ],
)
def test_work_that_is_silently_dropped_is_noticed(call, rows, complaint):
    process, found = measure(f"--benchmark_filter={rows}", drop=call)
    assert process.returncode == 1
    assert all(complaint in row.get("error_message", "") for row in found.values())


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ({"event_scale": 0.5}, "event times disagree with the host's clock"),
        ({"event_scale": 1000}, "event times disagree with the host's clock"),
        ({"event_scale": -1}, "event times are out of order"),
        ({"launch_blocking": 1}, "a launch waits for its kernel"),
    ],
)
def test_a_broken_device_timer_fails_only_what_it_times(fault, complaint):
    _, rows = measure("--benchmark_filter=^launch/(device_gap|round_trip)$", **fault)
    assert list(failures(rows)) == ["launch/device_gap"]
    assert complaint in failures(rows)["launch/device_gap"]


def test_a_child_that_dies_fails_only_its_own_benchmarks():
    process, rows = measure(
        "--benchmark_filter=^(event/record$|memory/host_register)", crash="hipHostRegister"
    )
    assert process.returncode == 1
    assert set(failures(rows)) == set(rows) - {"event/record"}
    assert all("child process died" in message for message in failures(rows).values())


COLD_THEN_WARM = "--benchmark_filter=^(device/cold/|memory/host_register/bytes:4096$)"


def test_a_cold_benchmark_that_opens_a_child_reads_as_it_does_alone():
    _, together = measure(COLD_THEN_WARM)
    alone = (
        measure("--benchmark_filter=^device/cold/")[1]
        | measure("--benchmark_filter=host_register.*:4096$")[1]
    )
    assert {name: row["p50"] for name, row in together.items()} == {n: row["p50"] for n, row in alone.items()}


def test_a_child_that_dies_after_its_cold_benchmarks_does_not_fail_those():
    _, rows = measure(COLD_THEN_WARM, crash="hipHostRegister")
    assert (len(rows), list(failures(rows))) == (3, ["memory/host_register/bytes:4096"])


def test_a_helper_that_dies_fails_only_the_benchmarks_that_need_it():
    _, rows = measure("--benchmark_filter=^(memory/ipc/|module/load)", crash="hipIpcGetMemHandle")
    assert failures(rows) == dict.fromkeys(
        ["memory/ipc/open", "memory/ipc/close"], "its child process died: Killed"
    )
    assert rows["module/load"]["p50"] > 0


def test_a_misspelt_fault_is_refused():
    process = start("--suite=quick", fail="hipStreamCreat")
    assert process.returncode == 2
    assert "'hipStreamCreat' is not a call" in process.stderr
