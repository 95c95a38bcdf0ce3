"""What a change costs a profile: the estimate, and the commands that report it."""

import json
from pathlib import Path

import pytest
from executable import catalogue
from profiles import nsight, pytorch, rocprof
from results import steady, write_folder
from support import hipgauge, sim_bench

from hipgauge import diff
from hipgauge.read import load_run
from hipgauge.workload import Profile, cost_of, needed
from hipgauge.workload.calls import RULES, choose, hip_name
from hipgauge.workload.profile import Call, Tally

LAUNCH, RECORD, WAIT = "launch/enqueue/args:0", "event/record", "device/sync_idle"
CALLS = [
    ("hipLaunchKernel", 2000, 9_000_000),
    ("hipEventRecord", 400, 600_000),
    ("hipDeviceSynchronize", 10, 30_000_000),
    ("hipGraphGetNodes", 5, 400_000),
]
MIB = 1 << 20


def profile_of(calls):
    return Profile(Path("profile.csv"), {call: Tally(*tally) for call, tally in calls.items()})


@pytest.fixture(scope="module")
def default_suite():
    return {entry["name"] for entry in catalogue()}


def test_each_call_is_charged_its_benchmarks_change_and_a_wait_only_its_own_cost():
    profile = profile_of({Call(name): (count, time) for name, count, time in CALLS})
    rows = [(LAUNCH, 4000, -0.1, -0.12, -0.08), (RECORD, 1000, 0.5, 0.4, 0.6), (WAIT, 500, 1, 1, 1)]
    cost = cost_of(profile, rows)
    assert cost.by_kind == pytest.approx({"launches": -800_000, "events": 200_000, "waits": 5000})
    assert (cost.low_ns, cost.change_ns, cost.high_ns) == pytest.approx((-795_000, -595_000, -395_000))
    assert (cost.coverage, cost.coverage_without_waits) == pytest.approx((0.99, 0.96))
    assert [(gap.call, gap.wanted) for gap in cost.gaps] == [("hipGraphGetNodes", "")]


@pytest.mark.parametrize(
    ("spelled", "meant"),
    [
        ("cudaLaunchKernel_ptsz", "hipLaunchKernel"),
        ("cudaMemcpyAsync_v3020", "hipMemcpyAsync"),
        ("cuLaunchKernel", "hipModuleLaunchKernel"),
        ("cuMemcpyHtoDAsync_v2_ptsz", "hipMemcpyHtoDAsync"),
        ("cuMemAlloc_v2", "hipMalloc"),
        ("hipGetDevicePropertiesR0600", "hipGetDeviceProperties"),
        ("__hipPushCallConfiguration", "__hipPushCallConfiguration"),
    ],
)
def test_cuda_and_hip_names_mean_the_same_call(spelled, meant):
    assert hip_name(spelled) == meant


def test_every_benchmark_in_the_table_is_in_the_default_suite(default_suite):
    for name, rule in RULES.items():
        for benchmark in rule.benchmarks:
            alone = type(rule)(rule.kind, (benchmark,))
            assert choose(alone, Call(name), default_suite), benchmark


@pytest.mark.parametrize(
    ("call", "benchmark", "operations"),
    [
        (Call("cudaMemcpyAsync"), "memcpy/h2d/pinned/async/enqueue/bytes:8", 1),
        (Call("cudaMemcpyAsync", 64 * MIB, "d2d"), "memcpy/d2d/device/async/enqueue/bytes:65536", 1),
        (Call("cudaMemcpyAsync", 4, "d2h", "pageable"), "memcpy/d2h/pageable/async/enqueue/bytes:8", 1),
        (
            Call("cudaMemcpyAsync", 32 * MIB, "h2d", "pageable"),
            "memcpy/h2d/pageable/sync/complete/bytes:16777216",
            2,
        ),
        (Call("hipMemcpy"), "memcpy/h2d/pageable/sync/complete/bytes:1", 1),
        (Call("cuMemcpyDtoH_v2"), "memcpy/d2h/pageable/sync/complete/bytes:1", 1),
        (Call("hipMemcpyWithStream", 8, "d2h"), "memcpy/d2h/pinned/with_stream/complete/bytes:65536", 1),
        (Call("hipGraphLaunch", 421), "graph/enqueue/nodes:512", 1),
        (Call("hipGraphLaunch"), "graph/enqueue/nodes:16", 1),
        (Call("hipMalloc", 2048 * MIB), "memory/malloc/bytes:1073741824", 1),
        (Call("hipGetDeviceCount"), "device/cold/start_up", 1 / 3),
    ],
)
def test_sizes_and_directions_choose_the_benchmark(default_suite, call, benchmark, operations):
    cost = cost_of(profile_of({call: (3, 1e9)}), [(name, 100, 1, 1, 1) for name in default_suite])
    assert [(one.benchmark, one.change_ns) for one in cost.charges] == [
        (benchmark, pytest.approx(300 * operations))
    ]


def test_a_call_that_nvidia_lacks_falls_back_on_its_nearest_kin(default_suite):
    profile, module = profile_of({Call("hipExtModuleLaunchKernel"): (1, 4000)}), "launch/enqueue/call:module"
    assert needed(profile, default_suite) == ["launch/enqueue/call:ext_module", module]
    assert cost_of(profile, [(module, 100, 1, 1, 1), (LAUNCH, 100, 2, 2, 2)]).change_ns == 100


def test_a_benchmark_far_slower_than_the_profiles_calls_cannot_swamp_the_estimate():
    profile = profile_of({Call("hipGetDevicePropertiesR0600"): (6000, 2e6)})
    (charge,) = cost_of(profile, [("device/get_properties", 900_000, -0.5, -0.5, -0.5)]).charges
    assert (charge.change_ns, charge.by_share) == (-1e6, True)


@pytest.fixture
def runs(tmp_path):
    def write(name, launch, record):
        return write_folder(
            tmp_path / name, [*steady(LAUNCH, launch), *steady(RECORD, record), *steady(WAIT, 500)]
        )

    (tmp_path / "profile.csv").write_text(rocprof(*CALLS))
    return write("old", 4000, 1000), write("new", 2000, 2000), tmp_path / "profile.csv"


def test_the_answer_follows_the_verdict_and_leaves_it_alone(runs):
    old, new, profile = runs
    result = hipgauge("diff", "--paired", old, new, "--workload", profile)
    text = " ".join(result.out.split())
    assert result.code == hipgauge("diff", "--paired", old, new).code == 1
    assert (
        diff(old, new, paired=True, workload=profile).report.headline
        == diff(old, new, paired=True).report.headline
    )
    assert "This workload would spend 3.6 ms less in the runtime (" in text
    assert "of 40 ms; launches gain 4 ms, events lose 400 µs." in text
    assert "cover 99% of the API time in profile.csv, and 96% of that in calls that do not wait" in text
    assert "bound by the GPU may not notice" in text
    assert "hipGraphGetNodes 5 400 µs no benchmark" in text


@pytest.mark.parametrize(("write", "prefix"), [(rocprof, "hip"), (nsight, "cuda"), (pytorch, "cuda")])
@pytest.mark.parametrize("command", ["diff", "check"])
def test_every_format_gives_the_same_json_in_both_commands(runs, tmp_path, write, prefix, command):
    old, new, profile = runs
    profile.write_text(write(*((name.replace("hip", prefix), *rest) for name, *rest in CALLS)))
    assert hipgauge("baseline", old, "-o", tmp_path / "base.json").code == 0
    words = (
        ["--run-noise", "1%", old, new] if command == "diff" else [new, "--baseline", tmp_path / "base.json"]
    )
    found = json.loads(hipgauge(command, *words, "--workload", profile, "--format", "json").out)["workload"]
    assert (found["coverage"], found["change_ns"]) == pytest.approx((0.99, -3.6e6), rel=0.01)
    assert found["low_ns"] < found["change_ns"] < found["high_ns"]
    first = found["calls"][0]
    assert (first["call"], first["count"], first["benchmark"]) == ("hipLaunchKernel", 2000, LAUNCH)
    assert sum(call["change_ns"] for call in found["calls"]) == pytest.approx(found["change_ns"])


@pytest.mark.parametrize("command", ["diff", "check"])
@pytest.mark.parametrize(
    ("typical", "mean", "proven"), [(4000, 10_000, True), (8000, 12_000, True), (4000, 6600, False)]
)
def test_calls_are_priced_by_their_mean(tmp_path, command, typical, mean, proven):
    def run(name, typical, mean):
        rows = [row | {"mean": mean, "window_p50": typical} for row in steady(LAUNCH, typical)]
        return write_folder(tmp_path / name, rows)

    old, new, base = run("old", 4000, 6000), run("new", typical, mean), tmp_path / "base.json"
    (profile := tmp_path / "profile.csv").write_text(rocprof(CALLS[0]))
    hipgauge("baseline", old, "-o", base)
    words = ["--run-noise", "1%", old, new] if command == "diff" else [new, "--baseline", base]
    found = json.loads(hipgauge(command, *words, "--workload", profile, "--format", "json").out)["workload"]
    assert found["change_ns"] == pytest.approx(2000 * (mean - 6000), rel=0.01)
    assert (found["low_ns"] > 0) == proven


def test_no_change_is_not_called_one_and_each_side_has_its_answer(runs):
    old, new, profile = runs
    found = diff(old, old, new, workload=profile, run_noise=0.01)
    assert "run 2: This workload's time in the runtime shows no clear change" in found.render("markdown")
    assert "run 3: This workload would spend 3.6 ms less" in found.render("markdown")
    assert [round(one["change_ns"] / 1e5) for one in found.to_dict()["workloads"]] == [0, -36]


@pytest.mark.parametrize(
    ("calls", "warning"),
    [
        (CALLS, None),
        (
            [*CALLS, ("hipLaunchKernel", 1, 900_000_000)],
            "over ten times their benchmark's time, most of all hipLaunchKernel",
        ),
        ([*CALLS, ("hipGraphClone", 1, 10_000_000)], "misses 52% of the time"),
        ([("hipLaunchKernel", 1000, 1000)], "hipLaunchKernel took under a tenth"),
    ],
)
def test_a_profile_that_the_benchmarks_describe_badly_gets_a_warning(runs, calls, warning):
    old, new, profile = runs
    profile.write_text(rocprof(*calls))
    found = set(diff(old, new, workload=profile).report.warnings) - set(diff(old, new).report.warnings)
    assert [warning in text for text in found] == [True] * bool(warning)


def test_without_a_benchmark_in_common_the_cost_is_unknown_and_not_zero(runs):
    old, new, profile = runs
    profile.write_text(rocprof(("hipMalloc", 1, 5000)))
    found = diff(old, new, workload=profile)
    assert "This workload's cost is unknown" in found.render()
    assert [found.to_dict()["workload"][key] for key in ("coverage", "change_ns")] == [0, None]
    assert "no time for memory/malloc/bytes:N" in found.render()


@pytest.mark.parametrize("format", ["markdown", "html", "prometheus"])
def test_other_formats_carry_the_answer(runs, format):
    old, new, profile = runs
    wanted = "hipgauge_workload_change_seconds{" if format == "prometheus" else "3.6 ms less"
    assert wanted in diff(old, new, workload=profile, paired=True).render(format)


def test_a_file_that_is_no_profile_exits_2_before_anything_is_measured(runs, tmp_path):
    old, new, _ = runs
    for words in (
        ["diff", old, new],
        ["check", new],
        ["run", "-o", tmp_path / "run", "--bench", sim_bench()],
    ):
        result = hipgauge(*words, "--workload", old / "process-1.json")
        assert (result.code, result.out) == (2, "")
        assert "rocprofv3" in result.err
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("flags", "measured"), [([], {LAUNCH, RECORD, WAIT}), (["--filter", "event/query"], {"event/query"})]
)
def test_run_measures_what_the_profile_needs_unless_told_otherwise(
    runs, tmp_path, monkeypatch, flags, measured
):
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "virtual")
    words = ["run", "-o", tmp_path / "run", "--bench", sim_bench(), "--processes", 1, "--workload", runs[2]]
    assert hipgauge(*words, *flags).code == 0
    assert {name for name in load_run(tmp_path / "run").names if not name.startswith("control/")} == measured


def test_ab_measures_what_the_profile_needs_and_finds_a_planted_cost(runs, tmp_path, monkeypatch):
    monkeypatch.setenv("HIPGAUGE_SIM_CLOCK", "virtual")
    setups = ["--setup", "old", "--setup", "new", "HIPGAUGE_SIM_DELAY=hipLaunchKernelGGL:2000"]
    words = ["ab", "-o", tmp_path / "ab", "--bench", sim_bench(), *setups, "--workload", runs[2]]
    found = json.loads(hipgauge(*words, "--format", "json").out)
    assert {row["name"] for row in found["benchmarks"] if not row["control"]} == {LAUNCH, RECORD, WAIT}
    assert found["workload"]["change_ns"] == pytest.approx(2000 * 2000, rel=0.01)
