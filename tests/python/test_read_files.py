"""One result file: what it means, however it was written or damaged."""

import gzip
import math

import pytest
from results import aggregate, failed, repeated, row, skipped, text, times, write

from hipgauge.errors import InputError
from hipgauge.model import Status
from hipgauge.read import load_process, load_run
from hipgauge.read import text as text_module
from hipgauge.read.names import identity

CLEAN = text([*repeated("a/größe:1", 10.5, 11.5), row("b", 2, "us")])
ZIPPED = gzip.compress(CLEAN.encode(), mtime=0)
CLEAN_TIMES = {"a/größe:1": [10.5, 11.5], "b": [2000]}
HEADER = "name,iterations,real_time,cpu_time,time_unit,bytes_per_second,items_per_second,label,"
HEADER += "error_occurred,error_message\n"
CSV = HEADER + '"a/größe:1",9,10.5,10.5,ns,,,,,\n"a/größe:1",9,11.5,11.5,ns,,,,,\n"b",9,2,2,us,,,,,\n'


@pytest.fixture
def read(tmp_path):
    def load(content):
        content = text(content) if isinstance(content, list) else content
        path = tmp_path / "result.json"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_run(path)

    return load


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("copy/bytes:8/iterations:3/manual_time", "copy/bytes:8"),
        ("BM/8/min_time:0.500/min_warmup_time:0.100/repeats:3/process_time/real_time", "BM/8"),
        ("BM/iterations:5/real_time/threads:4", "BM/threads:4"),
        ("BM/real_time/8", "BM/real_time/8"),
        ("real_time", "real_time"),
    ],
)
def test_identity_drops_only_appended_settings(name, expected):
    assert identity(name) == expected


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CLEAN.encode("utf-8-sig"), id="bom"),
        pytest.param(CLEAN.replace("\n", "\r\n"), id="crlf"),
        pytest.param(CLEAN.encode("utf-16"), id="utf-16"),
        pytest.param(CLEAN.encode("utf-16-be"), id="utf-16 without bom"),
        pytest.param(gzip.compress(CLEAN.encode("utf-16")), id="gzip"),
        pytest.param(ZIPPED + bytes(100_000), id="gzip padded to a block"),
        pytest.param(b"".join(gzip.compress(line.encode()) for line in CLEAN.splitlines(True)), id="bgzip"),
        pytest.param(CLEAN.replace('"us"', '"µs"'), id="micro sign"),
        pytest.param(CLEAN.replace("10.5", '"10.5"'), id="quoted number"),
        pytest.param(CLEAN.replace("2026-01-05", r"C:\Users\new\bench.exe"), id="unescaped backslash"),
        pytest.param(CLEAN.replace("2026-01-05", "two\nlines\x1b"), id="unescaped newline"),
        pytest.param(CSV, id="csv"),
        pytest.param(
            "time_unit\treal_time\tname\nns\t10.5\ta/größe:1\nns\t11.5\ta/größe:1\nus\t2\tb\n",
            id="csv with tabs and columns in another order",
        ),
        pytest.param(CSV.rstrip(), id="csv without last newline"),
        pytest.param(("Running ./bench\n" + CSV + "\n,,,,\n").encode("utf-16"), id="csv with other lines"),
        pytest.param(CSV.replace(",", ";").replace(".5", ",5"), id="csv from a German spreadsheet"),
    ],
)
def test_the_way_a_file_was_saved_changes_nothing(read, content):
    run = read(content)
    assert times(run) == CLEAN_TIMES
    assert (run.warnings, run.shortfalls) == ((), ())


def test_quantiles_take_the_row_s_unit_and_counters_do_not(read):
    run = read([row("a", 2, "ms", p50=1.5, p99=3, bytes_per_second=7, revision=2.0, gate_p99=1.0)])
    measurement = run.worst("a")
    assert measurement.metrics == {
        "real_time": (2e6,),
        "cpu_time": (2e6,),
        "p50": (1.5e6,),
        "p99": (3e6,),
        "bytes_per_second": (7,),
    }
    assert (measurement.revision, measurement.gate_p99, run.main_metric("a")) == (2, True, "p50")


def test_a_quantile_may_be_absent_from_some_repetitions(read):
    assert times(read([row("a", 1, p99=4), row("a", 2)]), "p99") == {"a": [4]}


def test_failed_and_skipped_rows_have_a_status_and_no_time(read):
    run = read([failed("a"), skipped("b"), row("c", 5), failed("c", "lost\n")])
    assert [(m.status, m.message, m.metrics) for m in map(run.worst, "abc")] == [
        (Status.ERROR, "out of memory", {}),
        (Status.SKIPPED, "needs two devices", {}),
        (Status.ERROR, "lost", {}),
    ]


def test_csv_tells_failed_from_skipped(read):
    run = read(HEADER + '"a",,,,,,,,true,"no memory"\n"b",,,,,,,,false,"no peer"\n')
    assert [(m.status, m.message) for m in map(run.worst, "ab")] == [
        (Status.ERROR, "no memory"),
        (Status.SKIPPED, "no peer"),
    ]


@pytest.mark.parametrize("spelling", ["NaN", "Infinity", "-Infinity", "nan", "-nan", "inf", "-nan(ind)"])
def test_a_counter_that_is_not_finite_is_dropped_but_such_a_time_is_an_error(read, spelling):
    rows = [row("nan, inf", 5, rate="X"), row("b", "X"), row("c", 5, p50="X")]
    run = read(text(rows).replace('"X"', spelling))
    assert (times(run), times(run, "rate")) == ({"nan, inf": [5]}, {})
    assert [run.worst(name).status for name in "bc"] == [Status.ERROR] * 2


@pytest.mark.parametrize("time", [0, -3, None, "fast", [1], 10**400, 1e300])
def test_an_impossible_time_is_an_error(read, time):
    assert read([row("a", time), row("a", 5)]).worst("a").status is Status.ERROR


def test_a_cpu_time_of_zero_is_only_dropped(read):
    run = read([row("a", 5, cpu_time=0)])
    assert (times(run), times(run, "cpu_time")) == ({"a": [5]}, {})


def test_aggregates_never_join_the_repetitions(read):
    summary = [aggregate("a", statistic, 99) for statistic in ("mean", "median", "stddev", "max")]
    run = read([*repeated("a", 1, 2), *summary])
    assert (times(run), run.warnings) == ({"a": [1, 2]}, ())


def test_unmarked_aggregates_are_told_from_names_with_underscores(read):
    summary = [row(f"a_{statistic}", 99, iterations=2) for statistic in ("mean", "median", "stddev", "max")]
    run = read([row("a", 1), row("a", 2), *summary, row("a_fast", 3), row("open_cv", 4)])
    assert times(run) == {"a": [1, 2], "a_fast": [3], "open_cv": [4]}


def test_a_marked_repetition_keeps_a_name_that_ends_like_an_aggregate(read):
    assert times(read(repeated("rolling_mean", 3))) == {"rolling_mean": [3]}


def test_guesses_are_announced(read):
    run = read([{"name": "a", "real_time": 5}, row("a/real_time", 6)])
    assert times(run) == {"a": [5, 6]}
    assert "pooled" in run.warnings[0] and "nanoseconds" in run.warnings[1]


def test_a_cut_off_file_keeps_its_complete_benchmarks(read):
    whole = text([*repeated("a", 1, 2), *repeated("b", 3, 4), *repeated("c", 5, 6)], {"gpu_name": "X"})
    for ending in ("", "\0" * 50):
        run = read(whole[: whole.rindex('"time_unit"') + 5] + ending)
        assert times(run) == {"a": [1, 2], "b": [3, 4]}
        assert run.context["gpu_name"] == "X"
        assert run.shortfalls[0].endswith("result.json is cut off: its last complete benchmark is b")


def test_gzip_that_lacks_only_its_end_loses_no_row_and_never_passes(read):
    run = read(ZIPPED[:-3])
    assert times(run) == CLEAN_TIMES and "cut off" in run.shortfalls[0]


def test_a_counter_of_a_users_own_changes_nothing_else(read):
    rows = [*repeated("a", 1, 2, p50=1.5, revision=2), aggregate("a", "mean", 5), failed("b"), skipped("c")]
    usual, counted = (read([*rows, row("d", 1, **own)]).benchmarks for own in ({}, {"counters": 3}))
    assert counted["d"][0].metrics["counters"] == (3,)
    assert [usual[name] for name in "abc"] == [counted[name] for name in "abc"]


def test_cut_off_gzip_and_csv_are_shortfalls_too(read):
    many = text([row(f"a/{n}", math.sqrt(n + 1)) for n in range(200)])
    zipped = gzip.compress(many.encode())
    run = read(zipped[: len(zipped) // 2])
    assert 0 < len(run.benchmarks) < 200 and "cut off" in run.shortfalls[0]
    assert read(CSV[:-10]).shortfalls[0].endswith("its last complete benchmark is a/größe:1")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (" \r\n", "is empty"),
        ("{oops", "line 1, column 2: not valid JSON"),
        ("[]", 'no "benchmarks" list'),
        ('{"benchmarks": {"a": 1}}', 'no "benchmarks" list'),
        ('{"benchmarks": []}', "holds no benchmarks"),
        ('{"benchmarks": [{"name": "a"}]}', "no row has a time"),
        ('{"benchmarks": [{"name": "a"}, 7]}', "entry 2 .* has no name"),
        (text([row("a", 1, "min")]), "benchmark a: time_unit is 'min'"),
        (text([row("a", 1)], hipgauge={"format": 2}), "format 2 .* upgrade"),
        (CLEAN.replace("10.5", "1,050.5", 1), "line 9: .*digit grouping"),
        (CLEAN.replace("10.5", "1.050,5", 1), "line 9: .*digit grouping"),
        (CLEAN.replace("10.5", "10,5", 1), "line 9: .*decimal comma"),
        (CLEAN.replace("10.5,", "10.5", 1), "line 10, column 7: not valid JSON"),
        ("// from Tuesday\n" + CLEAN, "line 1, column 1: not valid JSON: it cannot hold comments"),
        (CLEAN.replace('"us"', '"us",'), "line 3., column .: not valid JSON: trailing comma"),
        (CLEAN.replace("2026-01-05", "ö\n\nö").replace("10.5,", "10.5", 1), "line 12, column 7: not valid"),
        (CLEAN + CLEAN, "more follows the end"),
        ("Running ./bench\n" + CLEAN, "precedes the JSON at line 2"),
        ("-----\nBenchmark    Time     CPU  Iterations\n", "line 2: this is console output"),
        (HEADER + '"a",1,000,5,5,ns,,,,,\n', "line 2: .*groups digits"),
        (HEADER + '"a",9,"1,050",5,ns,,,,,\n', "line 2: real_time is '1,050'"),
        (CSV + "Segmentation fault\n", "line 5: not a benchmark's row: Segmentation fault"),
        (b"\x7fELF\x02\x01\0\0\x03", "binary file"),
        (b"\x1f\x8b" + b"not gzip at all", "gzip data is damaged"),
        (ZIPPED[:-8] + bytes(8), "gzip data is damaged"),
        (ZIPPED + b"more", "gzip data is damaged"),
        ('{"a": ' + "[" * 64 + "]" * 64 + "}", "deeper than the limit of 64"),
        ("[" * 100_000, "deeper than the limit of 64"),
        ('{"a": ' + "9" * 5000 + "}", "too many digits"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_refusal_names_the_file_and_the_cause(read, content, cause):
    with pytest.raises(InputError, match=rf"result\.json: .*{cause}"):
        read(content)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_holds_after_decompression_too(tmp_path, pack):
    (path := tmp_path / "a").write_bytes(pack(b"x" * 2**20))
    assert len(text_module.read_text(path, 2**20)) == 2**20
    path.write_bytes(pack(b"x" * (2**20 + 1)))
    with pytest.raises(InputError, match="limit of 1 MiB"):
        text_module.read_text(path, 2**20)


def test_half_a_surrogate_pair_cannot_break_later_output(tmp_path):
    run = load_run(write(tmp_path / "a.json", [failed("a\ud800", "b\ud800")], {"k": "c\ud800"}))
    assert (run.worst("a?").message, run.context["k"]) == ("b?", "c?")


def test_a_counting_process_has_counts_and_no_times(tmp_path):
    counted = {"instructions": 900, "syscalls": 0, "instructions_in:libc": 40}
    rows = [
        {"name": "a/iterations:3", "real_time": 0, "time_unit": "none", "revision": 2} | counted,
        {"name": "b", "label": "not counted: timed on the device", "retained_bytes": 8.5},
        {"name": "c", "error_occurred": True, "error_message": "lost"},
    ]
    a, b, c = load_process(write(tmp_path / "a.json", rows), work=True).measurements.values()
    assert (a.metrics, a.revision) == ({key: (value,) for key, value in counted.items()}, 2)
    assert (b.status, b.metrics, b.message) == ("ok", {"retained_bytes": (8.5,)}, "timed on the device")
    assert (c.status, c.message) == ("error", "lost")


@pytest.mark.parametrize("first", [0, 17])
def test_one_name_in_several_families_is_several_benchmarks(read, first):
    rows = [row("sort", time, family_index=first + n) for n, time in [(2, 30), (0, 10), (1, 20), (0, 11)]]
    run = read([*rows, aggregate("sort", "mean", 99) | {"family_index": first}, row("sort#3", 4)])
    assert times(run) == {"sort": [10, 11], "sort#2": [20], "sort#3#": [30], "sort#3": [4]}
    assert "3 benchmarks are named sort" in run.warnings[0]


def test_families_with_only_aggregates_stay_apart(read):
    rows = [aggregate("a", "median", 5 + n) | {"family_index": n} for n in (0, 1)]
    assert times(read(rows)) == {"a": [5], "a#2": [6]}


def test_families_that_differ_in_their_settings_keep_them(read):
    run = read([row("a", 1, family_index=0), row("a/real_time", 2, family_index=1)])
    assert (times(run), run.warnings) == ({"a": [1], "a/real_time": [2]}, ())


def test_a_cut_drops_only_the_unfinished_one_of_two_namesakes(read):
    whole = text([*repeated("a", 1, 2, family_index=0), *repeated("a", 3, 4, family_index=1)])
    assert times(read(whole[: whole.rindex('"time_unit"')])) == {"a": [1, 2]}


@pytest.mark.parametrize(
    ("nodes", "save"),
    [
        (700_000, str.encode),
        (3, lambda text: text.encode("utf-16")),
        (3, lambda text: text.replace("77", "NaN").encode()),
    ],
)
def test_call_trees_are_kept_as_json_text_and_may_be_larger_than_the_rest(read, nodes, save):
    trees = '{"frames":[["f","lib","",0]],"benchmarks":{"a":[' + ",".join(["[-1,0,1,0,0,0]"] * nodes) + "]}}"
    content = text([row("a", 1, own=77)], hipgauge={"call_trees": "TREES", "left_out": ["b"]})
    (process,) = read(save(content.replace('"TREES"', trees))).processes
    assert (process.call_trees, process.left_out) == (trees.encode(), {"b"})


def test_the_counters_of_a_sustained_window_keep_the_files_unit(read):
    window = {"mean": 3.0, "window_p50": 2.0, "retained_bytes": 0.0, "stall_period": 100.0}
    metrics = read([row("a", 1, "us", **window), row("a", 1, "us")]).worst("a").metrics
    assert {key: metrics[key] for key in window} == {key: (value,) for key, value in window.items()}


def test_a_password_that_an_earlier_release_stored_is_not_read(read):
    context = {"env.ROCM_REPO": "https://ci:made-up-password@repo.example/rocm", "env.HIP_TRACE": "1"}
    hidden = context | {"env.ROCM_REPO": "(hidden)"}
    assert read(text([row("a", 1)], context)).context.items() >= hidden.items()


def test_run_settings_are_kept(read):
    (process,) = read([row("a/iterations:5/real_time/threads:2", 1), row("b", 1)]).processes
    assert process.settings == {"a/threads:2": "iterations:5/real_time"}


@pytest.mark.parametrize("tail", [math.inf, math.nan, 0, -1, None])
def test_an_impossible_tail_is_an_error_only_where_it_is_gated(read, tail):
    run = read([row("a", 1, p99=2, gate_p99=1), row("a", 1, p99=tail, gate_p99=1), row("b", 1, p99=tail)])
    assert run.failed == ["a"] and "p99" in run.worst("a").message


@pytest.mark.parametrize("version", [1.0, "1"])
def test_a_format_s_version_may_be_spelled_as_other_tools_do(read, version):
    assert times(read(text([row("a", 1)], hipgauge={"format": version}))) == {"a": [1]}
