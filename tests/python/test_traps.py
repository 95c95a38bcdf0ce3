"""Input that other tools are known to have misjudged, from the file to the verdict, in `diff` and `check`."""

import gzip
import json
from typing import NamedTuple

import pytest
from results import GPU, aggregate, failed, repeated, row, skipped, steady, text
from support import hipgauge

OTHER = steady("other", 500)


class Judged(NamedTuple):
    code: int
    verdicts: dict
    changes: dict
    said: str


@pytest.fixture(params=["diff", "check"])
def judge(request, tmp_path):
    """Sets a run against an older one. Each has six processes that hold the same rows, text or bytes."""

    def folder(name, content, context):
        content = text(content, context) if isinstance(content, list) else content
        (tmp_path / name).mkdir()
        for number in range(6):
            path = tmp_path / name / f"process-{number}.json"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    def run(old, new, *options, old_context=GPU, new_context=GPU):
        old, new = folder("old", old, old_context), folder("new", new, new_context)
        if request.param == "check":
            assert hipgauge("baseline", old, "-o", tmp_path / "baseline.json").code == 0
            result = hipgauge(
                "check", new, "--baseline", tmp_path / "baseline.json", "--format=json", *options
            )
        else:
            result = hipgauge("diff", old, new, "--format=json", *options)
        rows = json.loads(result.out, parse_constant=pytest.fail)["benchmarks"] if result.out else []
        verdicts, changes = ({r["name"]: r[key] for r in rows} for key in ("verdict", "change"))
        return Judged(result.code, verdicts, changes, " ".join((result.out + result.err).split()))

    return run


@pytest.mark.parametrize(("rows", "verdict"), [([failed("a")], "error"), ([skipped("a")], "skipped")])
def test_a_failed_or_skipped_row_is_no_speed_up(judge, rows, verdict):
    result = judge(steady("a", 100) + OTHER, rows + OTHER)
    assert (result.code, result.verdicts["a"], result.changes["a"]) == (3, verdict, None)


def test_one_failed_repetition_fails_the_benchmark(judge):
    result = judge(steady("a", 100) + OTHER, [*steady("a", 100), failed("a"), *OTHER])
    assert (result.code, result.verdicts["a"]) == (3, "error")


def test_a_benchmark_that_vanished(judge):
    result = judge(steady("a", 100) + OTHER, OTHER)
    assert (result.code, result.verdicts["a"]) == (3, "missing")


def test_no_benchmark_in_common(judge):
    assert judge(steady("a", 100), OTHER).code == 3


@pytest.mark.parametrize(
    ("old", "new", "change"),
    [(row("a", 990, "ns"), row("a", 1.1, "us"), 1 / 9), (row("a", 1.8), row("a", 2.2), 2 / 9)],
    ids=["different units", "no rounding"],
)
def test_the_size_of_a_change(judge, old, new, change):
    assert judge([old], [new]).changes["a"] == pytest.approx(change, abs=1e-4)


def test_complexity_rows_are_ignored_and_later_rows_still_read(judge):
    fits = [
        {"name": "a_BigO", "run_type": "aggregate", "aggregate_name": "BigO", "real_coefficient": 6.4},
        {"name": "a_RMS", "run_type": "aggregate", "aggregate_name": "RMS", "rms": 0.01},
    ]
    rows = steady("a/8", 100) + fits + OTHER
    result = judge(rows, rows)
    assert (result.code, set(result.verdicts)) == (0, {"a/8", "other"})


@pytest.mark.parametrize(
    ("rows", "used"),
    [
        ([aggregate("a", "mean", 900), aggregate("a", "median", 300), aggregate("a", "stddev", 1)], "median"),
        ([row("a_mean", 900), row("a_median", 300), row("a_stddev", 1)], "median"),
        ([row("a_mean", 300), row("a_stddev", 1)], "mean"),
        ([row("a_mean", 300)], "mean"),
    ],
)
def test_aggregates_only(judge, rows, used):
    result = judge([row("a", 100)], rows)
    assert result.changes == {"a": pytest.approx(2, abs=1e-3)} and f"the {used} stands in" in result.said


def test_a_name_that_repeats_without_repetition_fields_is_pooled(judge):
    result = judge(repeated("a", 100, 110, 120), [row("a", 110), row("a", 120), row("a", 100)])
    assert result.changes == {"a": pytest.approx(0, abs=1e-4)}


@pytest.mark.parametrize("spelling", ["NaN", "Infinity", "nan", "inf"])
def test_numbers_that_are_not_finite(judge, spelling):
    new = text([*steady("a", 100, rate="X"), row("other", "X")], GPU).replace('"X"', spelling)
    result = judge(steady("a", 100) + OTHER, new)
    assert (result.code, result.changes["a"], result.verdicts["other"]) == (
        3,
        pytest.approx(0, abs=1e-4),
        "error",
    )


@pytest.mark.parametrize(
    ("old", "new", "code", "verdict"), [(79, 115, 1, "regressed"), (115, 79, 0, "improved")]
)
def test_equal_values_on_each_side_are_a_change_and_a_speed_up_passes(judge, old, new, code, verdict):
    result = judge(repeated("a", *[old] * 5), repeated("a", *[new] * 5))
    assert (result.code, result.verdicts["a"]) == (code, verdict)


@pytest.mark.parametrize(("rate", "verdict"), [(3e8, "regressed"), (3e9, "improved")])
def test_a_higher_rate_is_better(judge, tmp_path, rate, verdict):
    policy = tmp_path / "policy.toml"
    policy.write_text('metric = "bytes_per_second"\n')
    old, new = steady("a", 100, bytes_per_second=1e9), steady("a", 100, bytes_per_second=rate)
    assert judge(old, new, "--policy", policy).verdicts["a"] == verdict


def test_the_same_gpu_at_another_index(judge):
    result = judge(OTHER, OTHER, old_context=GPU | {"gpu_index": "0"}, new_context=GPU | {"gpu_index": "3"})
    assert result.code == 0 and "gpu_index" not in result.said


def test_threaded_rows_from_both_sides_of_library_1_9(judge):
    rows = steady("a/real_time/threads:4", 100)
    result = judge(rows, rows, new_context=GPU | {"library_version": "v1.9.1"})
    assert "1.9.0" in result.said and "a/threads:4" in result.verdicts


def test_a_cut_off_file_never_passes(judge):
    whole = text(steady("a", 100) + OTHER, GPU)
    result = judge(whole, whole[: whole.rindex("]")])
    assert result.code == 3 and "cut off: its last complete benchmark is other" in result.said


@pytest.mark.parametrize("length", [1, 200])
def test_a_file_cut_off_before_any_benchmark_never_passes(judge, length):
    result = judge(OTHER, text(OTHER, GPU)[:length])
    assert result.code == 3 and "cut off" in result.said


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (text([row("other", 1234.5)]).replace("1234.5", "1,234.5"), "line 9: a number has a locale's"),
        ("Benchmark   Time   CPU   Iterations\nother   500 ns   500 ns   100\n", "line 1: this is console"),
        ("", "the file is empty"),
    ],
)
def test_unreadable_files_exit_2_with_file_line_and_cause(judge, content, cause):
    result = judge(OTHER, content)
    assert result.code == 2 and f"process-0.json: {cause}" in result.said


CLEAN = text([row("a", 300)], {"executable": "X"})


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode()),
        CLEAN.replace("X", r"C:\Users\bench.exe"),
        CLEAN.replace("X", "two\nlines"),
        'name,iterations,real_time,cpu_time,time_unit\n"a",100,300,300,ns\n',
    ],
    ids=["bom", "crlf", "utf-16", "gzip", "backslash", "newline", "csv"],
)
def test_the_same_result_as_the_clean_file(judge, content):
    result = judge([row("a", 100)], content, old_context={})
    assert (result.code, result.changes) == (1, {"a": pytest.approx(2, abs=1e-3)})
