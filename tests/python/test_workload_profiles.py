"""Reading profiles."""

import gzip
import json
import os
import tracemalloc

import pytest
from profiles import (
    each_call,
    event,
    nsight,
    nsight_columns,
    pytorch,
    rocpd,
    rocpd_summary,
    rocprof,
    rocprof_trace,
    trace,
)

from hipgauge.errors import InputError
from hipgauge.workload import cost_of, load_profile
from hipgauge.workload.profile import Call, Captured

CALLS = [("hipLaunchKernel", 200, 800_000), ("hipEventRecord", 4, 6000)]
EXPECTED = {Call("hipLaunchKernel"): (200, 800_000), Call("hipEventRecord"): (4, 6000)}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (path := tmp_path / "profile").write_bytes(content.encode() if isinstance(content, str) else content)
        return {call: (one.count, round(one.time_ns)) for call, one in load_profile(path).calls.items()}

    return read


@pytest.mark.parametrize("write", [rocprof, rocprof_trace, rocpd_summary, nsight, nsight_columns, pytorch])
@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(f"\n{text}\n\n".encode("utf-16")),
    ],
)
def test_each_format_reads_alike_however_it_was_saved(read, write, save):
    assert read(save(write(*CALLS))) == EXPECTED


def test_a_pipe_will_do():
    reading, writing = os.pipe()
    os.write(writing, gzip.compress(rocprof(*CALLS).encode()))
    os.close(writing)
    assert load_profile(f"/dev/fd/{reading}").time_ns == 806_000
    os.close(reading)


def test_what_nsys_prints_around_its_table_is_passed_over(read):
    before = (
        "Generating SQLite file a.sqlite from a.nsys-rep\nProcessing [a.sqlite] with [cuda_api_sum.py]...\n"
    )
    after = (
        "\nProcessing [a.sqlite] with [cuda_gpu_kern_sum.py]...\nTime (%),Total Time (ns),Instances,Name\n"
    )
    assert read(before + nsight(*CALLS) + after) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "Num Calls;Name;Total Time (µs)\n200;hipLaunchKernel;800\n4;hipEventRecord;6.0\n",
        'Name\tCalls\tTotalDurationNs\nhipLaunchKernel\t200\t"800,000"\n\t\t\nhipEventRecord\t4\t6e3\n',
        rocprof(*CALLS, ("hipFree", 0, 0), ("hsa_signal_store", 9, 900), ("Total", 204, 806_000)),
        rocprof(("hipLaunchKernel", 150, 600_000)) + rocprof(("hipLaunchKernel", 50, 200_000), CALLS[1]),
        *(
            nsight_columns(*CALLS, unit=u, size=s)
            for u, s in (("sec", 1e9), ("s", 1e9), ("ms", 1e6), ("μs", 1e3))
        ),
        nsight_columns(*CALLS).translate(str.maketrans(".,", ",.")),
        nsight_columns(*CALLS).replace(",", "\u202f").replace(".", ","),
        "Start (us),Duration (us),Name,Pid,Tid\n"
        + "1.5,4.000,hipLaunchKernel,1,1\n" * 200
        + "9,1.5,hipEventRecord,1,1\n" * 4,
        rocprof_trace(*CALLS) + '"HSA_CORE_API","hsa_init",7,7,1,5,9\n"MARKER_CORE_API","step",7,7,1,5,9\n',
    ],
)
def test_other_units_delimiters_and_rows(read, text):
    assert read(text) == EXPECTED


@pytest.mark.parametrize("write", [rocprof, nsight, pytorch])
def test_an_unknown_call_is_kept_so_that_it_counts_against_the_coverage(read, write):
    assert read(write(*CALLS, ("odd <call>", 5, 5000))) == EXPECTED | {Call("odd <call>"): (5, 5000)}


def test_copies_take_size_and_direction_from_the_call_or_from_the_device(read):
    found = read(
        trace(
            event("Memcpy DtoH (Device -> Pageable)", 70, "gpu_memcpy", correlation=1, bytes=4096),
            event("cudaMemcpyAsync", correlation=1),
            event("cudaMemcpyAsync", correlation=2),
            event("Memcpy HtoD (Pinned -> Device)", 70, "gpu_memcpy", correlation=2.0, bytes=8.0),
            event("hipMemcpyWithStream", correlation=3, bytes="2048", kind="3"),
            event("cudaMemcpyAsync", correlation=4),
        )
    )
    assert found == {
        Call("cudaMemcpyAsync", 4096, "d2h", "pageable"): (1, 5000),
        Call("cudaMemcpyAsync", 8, "h2d", "pinned"): (1, 5000),
        Call("hipMemcpyWithStream", 2048, "d2d"): (1, 5000),
        Call("cudaMemcpyAsync"): (1, 5000),
    }


@pytest.mark.parametrize("write", [nsight, nsight_columns])
@pytest.mark.parametrize(
    "between", ["\n[4/8] Executing 'a' stats report\n\n ** Summary (a_sum):\n\n", "\n", ""]
)
def test_the_system_calls_that_nsys_lists_under_the_same_header_are_left_out(read, write, between):
    system = write(("poll", 9, 10**9), ("ioctl", 5, 7000))
    assert read("[1/8] [====100%] a.nsys-rep\n" + between.join([system, write(*CALLS), system])) == EXPECTED


@pytest.mark.parametrize("save", [bytes, gzip.compress])
def test_a_rocpd_database_has_calls_sizes_and_directions(read, save):
    regions = [
        ("hipMemcpy", 0, 10, {"sizeBytes": "4096", "kind": "DeviceToHost"}),
        ("hipMemcpyAsync", 20, 40, {"sizeBytes": "64", "kind": "Default"}),
        ("hipMalloc", 50, 80, {"size": "1024", "ptr": "0x7f"}),
        ("hipGraphLaunch", 90, 130, {}),
        ("hsa_signal_wait", 91, 99, {}),
        *((*call, {}) for call in each_call(CALLS)),
    ]
    database = rocpd(*regions, kernels=[4, 4, 4], copies=[(2, "MEMORY_COPY_HOST_TO_DEVICE", 64)])
    assert read(save(database)) == EXPECTED | {
        Call("hipMemcpy", 4096, "d2h"): (1, 10),
        Call("hipMemcpyAsync", 64, "h2d"): (1, 20),
        Call("hipMalloc", 1024): (1, 30),
        Call("hipGraphLaunch", 3): (1, 40),
    }


@pytest.mark.parametrize(
    ("name", "args", "way"),
    [
        ("hipMemcpyAsync", {"kind": "1"}, "h2d/pinned"),
        ("hipMemcpyDtoHAsync", {}, "d2h/pinned"),
        ("hipMemcpyAsync", {"kind": "4"}, "d2d/device"),
    ],
)
def test_a_copy_that_a_kernel_did_is_priced_as_its_call_says(tmp_path, name, args, way):
    on_device = event("Memcpy DtoD (Device -> Device)", 1, "gpu_memcpy", correlation=7, bytes=8)
    (path := tmp_path / "trace.json").write_text(trace(event(name, correlation=7, **args), on_device))
    offered = [f"memcpy/{one}/async/enqueue/bytes:8" for one in ("h2d/pinned", "d2h/pinned", "d2d/device")]
    (charge,) = cost_of(load_profile(path), [(one, 5000, 0, 0, 0) for one in offered]).charges
    assert way in charge.benchmark


CAPTURE = [
    ("hipStreamBeginCapture", 1, 1000),
    ("hipLaunchKernel", 64, 64_000),
    ("hipStreamEndCapture", 1, 1000),
]


@pytest.mark.parametrize(
    "write",
    [
        lambda calls: rocprof_trace(*calls).encode(),
        lambda calls: rocpd(*((*call, {}) for call in each_call(calls))),
        lambda calls: trace(
            *[event(name, (b - a) / 1e3, at=a) for name, a, b in each_call(calls)][::-1]
        ).encode(),
    ],
)
def test_launches_during_a_capture_are_priced_as_its_nodes(tmp_path, write):
    launch = ("hipLaunchKernel", 5, 20_000)
    (path := tmp_path / "profile").write_bytes(write([launch, *CAPTURE, launch, *CAPTURE]))
    shifts = [("launch/enqueue/args:0", 4000, 1, 1, 1), ("graph/capture/nodes:128", 128_000, 0.5, 0.5, 0.5)]
    cost = cost_of(load_profile(path), [*shifts, ("graph/capture/nodes:1", 5000, 9, 9, 9)])
    assert cost.by_kind == {"captures": 2 * 64 * 500, "launches": 10 * 4000} and cost.coverage == 1


def launches(found):
    return {call.captured: count for call, (count, _) in found.items() if call.name == "hipLaunchKernel"}


def test_another_threads_launch_is_captured_only_if_the_device_shows_that_it_never_ran(read):
    bounds = event("hipStreamBeginCapture", at=0), event("hipStreamEndCapture", at=9)
    others = [event("hipLaunchKernel", at=at, thread=2, correlation=at) for at in (1, 2, 3)]
    assert launches(read(trace(*bounds, *others))) == {None: 3}
    ran = event("k", 1, "kernel", correlation=2)
    assert launches(read(trace(*bounds, *others, ran))) == {None: 1, Captured.NODE: 2}


def test_another_streams_launch_is_captured_only_if_that_stream_joined(read):
    calls = [("hipStreamBeginCapture", "a"), ("hipStreamWaitEvent", "b")]
    calls += [*(("hipLaunchKernel", stream) for stream in "abccc"), ("hipStreamEndCapture", "a")]
    found = read(rocpd(*((name, at, at + 1, {"stream": stream}) for at, (name, stream) in enumerate(calls))))
    assert launches(found) == {None: 3, Captured.NODE: 2}


def test_a_graph_is_as_large_as_what_it_ran(read):
    kernels = [event("k", 1, "kernel", correlation=correlation) for correlation in [7] * 40 + [8]]
    launches = [
        event("cudaGraphLaunch", correlation=7),
        event("cuLaunchKernel", 2, "cuda_driver", correlation=8),
    ]
    assert read(trace(*kernels, *launches)) == {
        Call("cudaGraphLaunch", 40): (1, 5000),
        Call("cuLaunchKernel"): (1, 2000),
    }


def test_what_profilers_write_that_is_not_json_is_read(read):
    copies = [event("Memcpy DtoD", 0, "gpu_memcpy", rate="RATE", note="NOTE") for _ in range(999)]
    text = json.dumps([*copies, 5, None, event("hipFree", 2)])
    content = text.encode().replace(b'"RATE"', b"inf").replace(b"NOTE", b"a\x01\xff")
    assert read(content) == {Call("hipFree"): (1, 2000)}


def test_a_trace_is_never_held_whole(tmp_path):
    (path := tmp_path / "trace.json").write_text(trace(*[event("hipLaunchKernel", kernel="k" * 4000)] * 2000))
    import ijson  # noqa: F401  so that loading it is not measured

    tracemalloc.start()
    try:
        assert load_profile(path).time_ns == 1e7
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 4
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "content",
    [
        "",
        "name,time\na,1\n",
        b"SQLite format 3\0\xff\xfe" * 99,
        rocprof(("void gemm<float, 4>(float*)", 3, 900)),
        rocprof(),
        '{"context": {}, "benchmarks": []}',
        "[section]\nkey = 1\n",
        '{"traceEvents": 3}',
        trace(),
    ],
)
def test_what_is_no_profile_is_refused_with_the_formats(read, content):
    with pytest.raises(InputError, match=r"rocprofv3.*Nsight Systems.*PyTorch"):
        read(content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (rocprof(*CALLS)[:-30], "line 3 has 3 columns"),
        (rocprof(("hipFree", 2, -5)), "line 2: the total time"),
        (rocprof(("hipFree", 2, 5)).replace(",2,", ",nan,"), "line 2: the number of calls"),
        (rocprof(("hipFree", 2, 5)).replace(",2,", ",2.5,"), "line 2: the number of calls"),
        ("Name;Calls;TotalDurationNs\nhipFree;2;12.500\n", "line 2: .* decimals or grouped digits"),
        (rocprof(*CALLS) + "\n" * (8 << 20), "limit of 8 MiB"),
        (nsight(*CALLS).replace("Total Time (ns)", "Total"), "line 2 names hipLaunchKernel, but no header"),
        (rocprof_trace(*CALLS)[:-5], "line 205: the call ends before it starts"),
        (rocprof_trace(*CALLS).replace("1191915574691984", "1.19192E+15"), "line 2: .* A spreadsheet rounds"),
        (rocpd(("hipFree", 1, 2, {}))[:5000], "cannot read it as a rocpd database"),
        (pytorch(*CALLS)[:-900], "after ... events: the file is cut off"),
        (gzip.compress(pytorch(*CALLS).encode())[:-20], "gzip data is cut off"),
        (trace(event("hipFree", -1)), "event 3, hipFree, has no duration"),
        (trace(event("hipFree", None)), "event 3, hipFree, has no duration"),
        ('{"traceEvents": ' + "[" * 100_000, "levels of nesting"),
        ('{"traceEvents": [[' + f'"{"x" * 1000}",' * 18_000, "MiB in one event"),
    ],
    ids=lambda value: value if len(value) < 45 else "_",
)
def test_a_damaged_profile_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
