import json

import pytest
from results import GPU, failed, repeated, row, skipped, write, write_folder
from support import hipgauge

from hipgauge.read import load_run
from hipgauge.reports.charts import size_charts
from hipgauge.summary.summaries import Summaries

SIZES = [4**power for power in range(14)]


def smooth(size):
    return 8000 + size / 50


def sweep(cost, sizes=SIZES):
    return [row(f"copy/bytes:{size}", cost(size), bytes_per_second=1e9 * size / cost(size)) for size in sizes]


def show(path, *options):
    return json.loads(hipgauge("show", path, "--format", "json", *options).out)


def cliffs(path):
    return [(cliff["name"], round(cliff["excess"], 1)) for cliff in show(path)["cliffs"]]


def test_a_figure_is_the_geometric_mean_of_each_process_without_its_slowest_third(tmp_path):
    for number, centre in enumerate((4, 16, 64)):
        rows = [r | {"p50": p50} for r, p50 in zip(repeated("a", 50, 50, 50), (1, centre, 99), strict=True)]
        write(tmp_path / f"{number}.json", rows)
    (figures,) = show(tmp_path)["benchmarks"]
    assert [figures[key] for key in ("metric", "time_ns", "mean_ns", "processes")] == ["p50", 4, 50, 3]
    assert figures["spread"] == pytest.approx(0.693, abs=0.001)


def test_a_failure_exits_3_and_a_skip_does_not(tmp_path):
    assert hipgauge("show", write(tmp_path / "skip.json", [row("a", 1), skipped("b")])).code == 0
    result = hipgauge("show", write(tmp_path / "fail.json", [row("a", 1), failed("b")]))
    assert result.code == 3 and result.out.startswith("2 benchmarks in 1 process: 1 failed.")
    assert "out of memory" in result.out


@pytest.mark.parametrize("format_name", ["text", "json", "markdown", "html"])
def test_every_report_on_sim_says_so(tmp_path, format_name):
    run = write_folder(tmp_path, [row("a", 1)], {"gpu_arch": "sim"})
    assert "not from a GPU" in hipgauge("show", run, "--format", format_name).out


def test_health_warnings_go_to_standard_error(tmp_path):
    result = hipgauge("show", write_folder(tmp_path, [row("a", 1)], GPU | {"health.other_processes": "1"}))
    assert "1 other process used the GPU" in result.err and "other process" not in result.out


def test_filter(tmp_path):
    path = write(tmp_path / "a.json", [row("a/10", 1), row("a/9", 1), row("b", 1)])
    assert [figures["name"] for figures in show(path, "--filter", "^a")["benchmarks"]] == ["a/9", "a/10"]
    assert "matches none of 3" in hipgauge("show", path, "--filter", "c").err
    assert "not a regular expression" in hipgauge("show", path, "--filter", "(").err


@pytest.mark.parametrize("cost", [smooth, lambda size: 500, lambda size: 3 * size, lambda size: size**0.5])
def test_a_smooth_curve_has_no_cliff(tmp_path, cost):
    assert cliffs(write_folder(tmp_path, sweep(cost))) == []


def test_sizes_on_both_sides_of_a_threshold_are_no_cliff_by_themselves(tmp_path):
    sizes = [size + beyond for size in SIZES for beyond in (0, 1)]
    assert cliffs(write_folder(tmp_path, sweep(lambda size: smooth(size) * (1 - size % 2 / 50), sizes))) == []


def test_a_step_among_small_sizes_is_a_cliff_though_size_grew_more(tmp_path):
    rows = sweep(lambda size: smooth(size) + 8000 * (size > 1024))
    assert cliffs(write_folder(tmp_path, rows)) == [("copy/bytes:4096", 1.0)]
    assert "1 KiB → 4 KiB" in hipgauge("show", tmp_path).out


def test_a_step_among_large_sizes_is_a_cliff(tmp_path):
    rows = sweep(lambda size: size * (3 if size > 4**11 else 1))
    assert cliffs(write_folder(tmp_path, rows)) == [(f"copy/bytes:{4**12}", 2.0)]


def test_a_drop_is_a_cliff_and_the_slope_before_it_is_not(tmp_path):
    rows = sweep(lambda size: 100 + size * (1 if size < 4**9 else 0.1))
    assert cliffs(write_folder(tmp_path, rows)) == [(f"copy/bytes:{4**9}", -0.6)]


def test_a_step_that_some_processes_lack_is_noise(tmp_path):
    write_folder(tmp_path, sweep(lambda size: smooth(size) + 8000 * (size > 1024)))
    write(tmp_path / "process-4.json", sweep(smooth), GPU)
    assert cliffs(tmp_path) == []


def test_size_charts_overlay_the_sides(tmp_path):
    old = load_run(write(tmp_path / "old.json", sweep(lambda size: size, [4, 1, 2])))
    new = load_run(write(tmp_path / "new.json", sweep(lambda size: 2 * size, [1, 2, 4])))
    time, bandwidth = size_charts({"old": Summaries(old), "new": Summaries(new)})
    assert [(s.label, s.x, s.y) for s in time.series] == [
        ("old", [1, 2, 4], [1, 2, 4]),
        ("new", [1, 2, 4], [2, 4, 8]),
    ]
    assert [s.y for s in bandwidth.series] == [[1e9] * 3, [5e8] * 3]
