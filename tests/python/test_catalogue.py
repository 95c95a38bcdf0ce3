"""What the benchmarks can see, shown by planting it in the simulated runtime."""

import re

import pytest
from executable import catalogue, failures, measure, start


def times(*flags, **sim):
    process, rows = measure(*flags, **sim)
    assert process.returncode == 0, failures(rows)
    return {name: row["p50"] for name, row in rows.items()}


def test_every_crowded_benchmark_has_the_plain_one_that_it_repeats():
    entries = catalogue("--suite=full")
    crowded = [entry["name"] for entry in entries if "crowded" in entry["name"]]
    plain = {name.replace("/crowded", "") for name in crowded if "/stream:" not in name}
    assert len(plain) > 20
    assert plain <= {entry["name"] for entry in entries}


@pytest.mark.parametrize(
    ("call", "benchmark"),
    [
        ("hipPointerGetAttributes", "memory/crowded/pointer_attributes/memory:device"),
        ("hipMemcpyAsync", "memcpy/crowded/h2d/pinned/async/enqueue/bytes:8"),
        ("hipMalloc", "memory/crowded/malloc/bytes:4096"),
        ("hipFree", "memory/crowded/free/bytes:4096"),
        ("hipLaunchKernel", "launch/crowded/enqueue/call:launch_kernel"),
        ("hipLaunchKernelGGL", "launch/crowded/round_trip"),
    ],
)
def test_the_quick_suite_sees_a_scan_of_the_live_objects(call, benchmark):
    flags = "--suite=quick", f"--benchmark_filter=^{benchmark}$"
    added_microseconds = times(*flags, scan=f"{call}:1")[benchmark] - times(*flags)[benchmark]
    assert added_microseconds == pytest.approx(9, abs=0.1)  # a nanosecond for each of about 9,000


def test_the_quick_suite_times_the_calls_that_programs_make_most():
    by_call = {
        "hipEventCreate": "event/create",
        "hipEventRecord": "event/record",
        "hipMemsetAsync": "memory/memset/async/enqueue/bytes:4096",
        "hipStreamCreate": "stream/create/plain",
        "hipStreamWaitEvent": "stream/wait_event/enqueue",
        "hipStreamQuery": "stream/query_idle",
        "hipLaunchKernel": "launch/enqueue/call:launch_kernel",
    }
    flags = "--suite=quick", f"--benchmark_filter=^({'|'.join(by_call.values())})$"
    before, after = times(*flags), times(*flags, delay=",".join(f"{call}:1000" for call in by_call))
    assert {name: after[name] - before[name] for name in after} == pytest.approx(
        dict.fromkeys(by_call.values(), 1)
    )


def test_a_wait_alone_does_not_follow_the_cost_of_the_launch_before_it():
    flags = ["--benchmark_filter=^(device|stream)/sync/"]
    before = times(*flags)
    assert times(*flags, delay="hipLaunchKernelGGL:3000") == pytest.approx(before)
    slower = times(*flags, delay="hipDeviceSynchronize:1000,hipStreamSynchronize:1000")
    assert slower == pytest.approx({name: time + 1 for name, time in before.items()})


def test_a_download_behind_a_kernel_includes_the_wait_for_it():
    behind = times("--benchmark_filter=behind_kernel")
    assert len(behind) == 2
    assert all(time > 20 for time in behind.values())


def test_the_memory_that_a_graph_holds_is_counted():
    name = "graph/crowded/instantiate/nodes:1"
    flags = [f"--benchmark_filter={name}"]
    assert measure(*flags)[1][name]["held_device_bytes"] == 65536
    _, rows = measure(*flags, leak_device="hipGraphInstantiate:1000000")
    assert rows[name]["held_device_bytes"] == 1_000_000


def test_a_rare_delay_is_in_the_tail_and_not_in_the_typical_time():
    flags = ["--benchmark_filter=^event/round_trip$"]
    (before,) = measure(*flags)[1].values()
    (after,) = measure(*flags, delay="hipEventRecord:70000:20")[1].values()
    assert after["p50"] == before["p50"]
    assert after["p99"] == pytest.approx(before["p99"] + 70)


@pytest.mark.parametrize(
    ("plant", "complaint"),
    [
        ("hipFree", "'' is not a number"),
        ("hipFree:8:0", "'0' is not a number"),
        ("hipFree:8:1:1", "too many"),
        ("hipFre:8", "'hipFre' is not a call"),
    ],
)
def test_a_plant_that_makes_no_sense_is_refused(plant, complaint):
    process = start("--suite=quick", leak=plant)
    assert process.returncode == 2
    assert re.search(f"HIPGAUGE_SIM_LEAK: .*{complaint}", process.stderr)
