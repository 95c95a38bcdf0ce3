"""Reading profiles."""

import gzip
import json
import os
import tracemalloc

import pytest
from profiles import event, nsight, pytorch, rocprof, trace

from hipgauge.errors import InputError
from hipgauge.workload import load_profile
from hipgauge.workload.profile import Call

CALLS = [("hipLaunchKernel", 200, 800_000), ("hipEventRecord", 4, 6000)]
EXPECTED = {Call("hipLaunchKernel"): (200, 800_000), Call("hipEventRecord"): (4, 6000)}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (path := tmp_path / "profile").write_bytes(content.encode() if isinstance(content, str) else content)
        return {call: (one.count, round(one.time_ns)) for call, one in load_profile(path).calls.items()}

    return read


@pytest.mark.parametrize("write", [rocprof, nsight, pytorch])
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
        rocprof(*CALLS, ("hipFree", 0, 0)),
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
            event("Memcpy HtoD (Pinned -> Device)", 70, "gpu_memcpy", correlation=2, bytes=8),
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
        (pytorch(*CALLS)[:-900], "after 19. events: the file is cut off"),
        (gzip.compress(pytorch(*CALLS).encode())[:-20], "gzip data is cut off"),
        (trace(event("hipFree", -1)), "event 3, hipFree, has no duration"),
        (trace(event("hipFree", None)), "event 3, hipFree, has no duration"),
        ('{"traceEvents": ' + "[" * 100_000, "levels of nesting"),
        ('{"traceEvents": [[' + f'"{"x" * 1000}",' * 18_000, "MiB in one event"),
    ],
    ids=lambda value: value if len(value) < 45 else "",
)
def test_a_damaged_profile_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
