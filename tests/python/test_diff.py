import csv
import io
import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from support import hipgauge, shared
from synthetic import CONTROLS, SUITE, edited, make_run, write_run

from hipgauge.model import Plan, Status

ROW = "launch/round_trip"


class Diff:
    def __init__(self, *argv):
        result = hipgauge("diff", *argv, "--format", "json")
        self.code, self.err = result.code, result.err
        self.document = json.loads(result.out) if result.out else {}
        self.rows = {row["name"]: row for row in self.document.get("benchmarks", ()) if not row["control"]}

    def named(self, verdict):
        return sorted(name for name, row in self.rows.items() if row["verdict"] == verdict)


@pytest.fixture
def stored(tmp_path):
    def store(*runs):
        first = len(list(tmp_path.glob("run*")))
        return [write_run(tmp_path / f"run{first + index}", run) for index, run in enumerate(runs)]

    return store


@pytest.fixture
def files(tmp_path):
    """Single files of another suite, from each side's rows."""

    def store(*sides, contexts=({}, {})):
        paths = [tmp_path / name for name in ("old.json", "new.json")]
        for path, rows, context in zip(paths, sides, contexts, strict=True):
            path.write_text(json.dumps({"context": context, "benchmarks": rows}, indent=2))
        return paths

    return store


def row(time, unit="ns", name="BM_a", **counters):
    return {"name": name, "real_time": time, "cpu_time": time, "time_unit": unit, **counters}


def quiet(seed, **settings):
    return make_run(seed, process_noise=0.003, **settings)


def test_paired_tells_slower_faster_too_small_and_unchanged_apart(stored):
    scale = {ROW: 1.08, "event/record": 0.9, "stream/destroy": 1.015}
    diff = Diff("--paired", *stored(quiet(1), quiet(2, scale=scale)))
    assert (diff.code, diff.document["verdict"]) == (1, "regression")
    assert (diff.named("regressed"), diff.named("improved")) == ([ROW], ["event/record"])
    assert len(diff.named("ok")) == len(SUITE) - 2
    assert diff.rows[ROW]["low"] < 0.08 < diff.rows[ROW]["high"]


def test_pairing_cancels_what_the_two_sides_of_a_pair_share(stored):
    runs = stored(make_run(1, process_noise=0.1), make_run(1, process_noise=0.1, scale={ROW: 1.05}))
    assert Diff("--paired", *runs).named("regressed") == [ROW]
    assert Diff(*runs).named("regressed") == []


def test_a_row_is_ok_only_if_its_interval_rules_out_the_threshold(stored):
    runs = stored(make_run(1, process_noise=0.05), make_run(2, process_noise=0.05))
    assert Diff("--paired", *runs).rows[ROW]["verdict"] == "inconclusive"
    assert Diff("--paired", *runs).code == 0
    assert Diff("--paired", "--strict", *runs).code == 3
    assert Diff("--paired", "--threshold", "25%", *runs).rows[ROW]["verdict"] == "ok"


def test_many_repetitions_are_no_substitute_for_processes(stored):
    runs = stored(*(make_run(seed, process_noise=0.1, repetitions=200) for seed in (1, 2)))
    assert Diff(*runs).code == Diff("--paired", *runs).code == 0


def test_too_much_noise_cannot_vouch(stored):
    diff = Diff("--paired", *stored(make_run(1, process_noise=0.8), make_run(2, process_noise=0.8)))
    assert diff.code == 3
    assert "signs of a large slowdown, but no proof" in diff.document["doubts"][0]


def test_one_pair_cannot_vouch_and_unequal_sides_cannot_pair(stored):
    one, other, six = stored(quiet(1, processes=1), quiet(2, processes=1), quiet(3))
    assert Diff("--paired", one, other).code == 3
    assert Diff("--paired", one, six).code == 2


def test_a_slower_host_is_no_regression_but_hides_none(stored):
    old, slow_host, both = stored(quiet(1), quiet(2, host=1.3), quiet(3, host=1.3, scale={ROW: 1.4}))
    assert Diff(old, slow_host).code == 0
    assert Diff(old, slow_host).rows[ROW]["raw_change"] == pytest.approx(0.3, abs=0.01)
    assert Diff(old, slow_host, "--no-controls").code == 1
    assert Diff(old, both).named("regressed") == [ROW]


def test_a_slowdown_of_everything_is_caught(stored):
    diff = Diff(*stored(quiet(1), quiet(2, scale=dict.fromkeys(SUITE, 1.15))))
    assert diff.named("regressed") == sorted(SUITE)


@pytest.mark.parametrize("field", ["kernel_version", "kernel_driver_version"])
def test_controls_cannot_clear_a_slowdown_under_another_kernel(stored, field):
    diff = Diff(*stored(quiet(1), quiet(2, host=1.3, context={field: "other"})))
    assert diff.code == 3
    assert "unless adjusted by controls" in diff.document["doubts"][0]


def test_gpu_controls_are_judged_once_the_driver_differs(stored):
    link = "control/gpu/link_read"
    slower = {"controls": {**CONTROLS, link: 2000.0}}
    old, same_driver, new_driver = stored(
        quiet(1, controls={**CONTROLS, link: 1000.0}),
        quiet(2, **slower),
        quiet(3, **slower, context={"driver_version": "200"}),
    )
    assert Diff(old, same_driver).code == 0
    assert Diff(old, new_driver).named("regressed") == [link]


def test_the_stated_noise_between_runs_can_be_changed(stored):
    runs = stored(quiet(1), quiet(2, scale={ROW: 1.06}))
    assert Diff(*runs).code == 0
    assert "3.0% for each run" in Diff(*runs).document["comparisons"][0]["method"]
    assert Diff(*runs, "--run-noise", "0.5%").named("regressed") == [ROW]


def test_a_baseline_supplies_the_noise_between_runs(stored, tmp_path):
    nights = stored(*(quiet(seed, run_noise=0.003, host=1 + seed / 50) for seed in range(10)))
    assert hipgauge("baseline", *nights, "-o", tmp_path / "baseline.json").code == 0
    old, slower, slow_host = stored(quiet(11), quiet(12, scale={ROW: 1.08}), quiet(13, host=1.15))
    flags = ("--baseline", tmp_path / "baseline.json")
    assert Diff(old, slower).code == 0
    assert Diff(old, slower, *flags).named("regressed") == [ROW]
    assert Diff(old, slow_host, *flags).rows[ROW]["change"] == pytest.approx(0, abs=0.02)
    assert Diff(old, slower, "--baseline", tmp_path / "absent.json").code == 2


def test_a_metric_that_the_policy_wants_and_no_side_has_is_named(files, tmp_path):
    (tmp_path / "policy.toml").write_text('metric = "p99"')
    diff = Diff(*files([row(1)], [row(2)]), "--policy", tmp_path / "policy.toml")
    assert diff.code == 1
    assert "p99 is to be judged" in diff.document["doubts"][0]


def test_another_gpu_takes_a_flag_and_sim_never_meets_one(stored):
    old, other, sim, moved = stored(
        quiet(1),
        quiet(2, context={"gpu_name": "Other GPU"}),
        quiet(3, context={"gpu_arch": "sim"}),
        quiet(4, context={"gpu_index": "3"}),
    )
    assert Diff(old, other).code == 3
    assert "--any-device" in Diff(old, other).err
    assert Diff(old, other, "--any-device").code == 0
    assert Diff(old, sim, "--any-device").code == 3
    assert Diff(old, moved).code == 0


@pytest.mark.parametrize(
    ("old_edit", "new_edit", "verdict", "code"),
    [
        ({}, {"status": Status.ERROR}, "error", 3),
        ({"status": Status.ERROR}, {}, "error", 3),
        ({}, {"status": Status.SKIPPED}, "skipped", 3),
        ({"status": Status.SKIPPED}, {"status": Status.SKIPPED}, "skipped", 0),
        ({"status": Status.SKIPPED}, {}, "new", 0),
        ({}, {"revision": 2}, "error", 3),
    ],
)
def test_a_status_is_never_a_time(stored, old_edit, new_edit, verdict, code):
    diff = Diff(*stored(edited(quiet(1), ROW, **old_edit), edited(quiet(2), ROW, **new_edit)))
    assert (diff.rows[ROW]["verdict"], diff.rows[ROW]["change"], diff.code) == (verdict, None, code)


def test_a_vanished_benchmark_cannot_vouch_unless_a_filter_left_it_out(stored):
    fewer = quiet(2, figures={name: time for name, time in SUITE.items() if name != ROW})
    old, vanished, filtered = stored(quiet(1), fewer, replace(fewer, plan=Plan(6, filter="-round_trip")))
    assert (Diff(old, vanished).code, Diff(old, vanished).named("missing")) == (3, [ROW])
    assert Diff(old, filtered).code == 0


def test_a_run_cut_short_on_either_side_never_passes(stored):
    whole, short = stored(quiet(1), replace(quiet(2, processes=5), plan=Plan(6)))
    assert Diff(whole, short).code == Diff(short, whole).code == Diff("--paired", whole, short).code == 3


def test_a_contention_rows_tail_is_judged_in_pairs(stored):
    old = edited(quiet(1), ROW, gate_p99=True)
    metrics = {**old.processes[0].measurements[ROW].metrics}
    new = edited(old, ROW, metrics={**metrics, "p99": tuple(2 * value for value in metrics["p99"])})
    found = Diff("--paired", *stored(old, new)).rows[ROW]
    assert (found["verdict"], found["metric"]) == ("regressed", "p99")


def test_the_policy_sets_tolerances_and_waivers_and_the_flag_wins(stored, tmp_path):
    runs = stored(quiet(1), quiet(2, scale={ROW: 1.1, "event/record": 2}))
    policy = tmp_path / "policy.toml"
    policy.write_text(
        'tolerance = "20%"\n[[waiver]]\nmatch = "event/*"\nreason = "known"\nexpires = 9999-01-01\n'
    )
    diff = Diff("--paired", *runs, "--policy", policy)
    assert (diff.code, diff.named("waived")) == (0, ["event/record"])
    assert Diff("--paired", *runs, "--policy", policy, "--threshold", "5%").named("regressed") == [ROW]


def test_three_runs_give_a_matrix_against_the_first(stored):
    runs = stored(quiet(1), quiet(2), quiet(3, scale={ROW: 1.5}))
    result = hipgauge("diff", *runs)
    line = next(line for line in result.out.splitlines() if line.startswith(ROW))
    assert result.code == 1
    assert line.count(" to ") == 2
    assert line.count("*") == 1
    assert [side["verdict"] for side in Diff(*runs).document["comparisons"]] == ["pass", "regression"]


def test_the_text_gives_the_verdict_then_findings_what_differs__rows_and_families(stored):
    new = quiet(2, scale={"stream/create/*": 1.5}, context={"driver_version": "200"})
    text = hipgauge("diff", *stored(quiet(1), new)).out
    places = [
        text.index(part)
        for part in ("REGRESSION", "stream/create, 3 benchmarks", "100 to 200", "stream/create/", "By family")
    ]
    assert places == sorted(places)
    assert max(map(len, text.splitlines())) <= 80


def test_every_format_carries_the_regression(stored):
    runs = stored(quiet(1), quiet(2, scale={ROW: 1.5}))
    out = {
        form: hipgauge("diff", *runs, "--format", form).out for form in ("csv", "junit", "markdown", "html")
    }
    assert next(csv.DictReader(io.StringIO(out["csv"])))["verdict"] == "regressed"
    assert [case.get("name") for case in ElementTree.fromstring(out["junit"]).findall(".//failure/..")] == [
        ROW
    ]
    assert "+50%" in out["markdown"]
    assert out["html"].count("<svg") >= 2


def test_units_are_converted(files):
    assert Diff(*files([row(990)], [row(1.1, "us")])).rows["BM_a"]["change"] == pytest.approx(1 / 9)


def test_small_times_are_not_rounded(files):
    paths = files([row(1.8)], [row(2.2)])
    assert Diff(*paths).rows["BM_a"]["change"] == pytest.approx(2 / 9)
    assert "1.8 ns" in hipgauge("diff", *paths).out


@pytest.mark.parametrize("repetitions", [1, 9])
def test_equal_values_on_each_side_are_a_change_and_a_speed_up_passes(files, repetitions):
    slow, fast = files([row(115)] * repetitions, [row(79)] * repetitions)
    assert (Diff(slow, fast).code, Diff(slow, fast).named("improved")) == (0, ["BM_a"])
    assert (Diff(fast, slow).code, Diff(fast, slow).named("regressed")) == (1, ["BM_a"])
    assert "weak evidence" in Diff(slow, fast).document["warnings"][0]


def test_a_rate_is_better_when_higher(files):
    high, low = files([row(1, bytes_per_second=200)], [row(1, bytes_per_second=100)])
    slower = Diff(high, low, "--metric", "bytes_per_second")
    assert (slower.code, slower.rows["BM_a"]["change"]) == (1, pytest.approx(1.0))
    assert Diff(low, high, "--metric", "bytes_per_second").named("improved") == ["BM_a"]


@pytest.mark.parametrize(("counters", "verdict"), [({"items_per_second": 0}, "regressed"), ({}, "error")])
def test_a_rate_that_falls_to_zero_or_is_lost_never_passes(files, counters, verdict):
    diff = Diff(*files([row(1, items_per_second=5)], [row(1, **counters)]), "--metric", "items_per_second")
    assert (diff.code, diff.named(verdict)) == (1 if counters else 3, ["BM_a"])


def test_p50_is_never_set_against_a_mean(files):
    assert Diff(*files([row(100, p50=50)], [row(100)])).rows["BM_a"]["change"] == 0


def test_no_benchmark_in_common_cannot_vouch(files):
    diff = Diff(*files([row(1)], [row(1, name="BM_b")]))
    assert (diff.code, diff.named("missing"), diff.named("new")) == (3, ["BM_a"], ["BM_b"])


def test_threads_across_library_1_9_0_warn(files):
    rows = [row(1, name="BM_a/threads:4")]
    diff = Diff(*files(rows, rows, contexts=({"library_version": "v1.8.5"}, {"library_version": "v1.9.1"})))
    assert any("1.9.0" in warning for warning in diff.document["warnings"])


@pytest.mark.parametrize("cut_side", [0, 1])
def test_a_cut_off_file_names_its_last_benchmark_and_never_passes(files, cut_side):
    rows = [row(1), row(2, name="BM_b"), row(3, name="BM_c")]
    paths = files(rows, rows)
    paths[cut_side].write_text(paths[cut_side].read_text().partition("BM_c")[0])
    diff = Diff(*paths)
    assert diff.code == 3
    assert "last complete benchmark is BM_b" in diff.document["doubts"][0]


def test_two_frontier_nodes_pass():
    nodes = sorted(shared("public-results").glob("hip_frontier_d2h_pinned_node?.json"))
    assert Diff(*nodes).code == Diff(*reversed(nodes)).code == 0


def test_a_recorded_driver_change_shows_in_enqueue_and_not_in_pinned_copies():
    night = shared("recordings") / "h200" / "night-01"
    diff = Diff("--paired", night / "driver-580", night / "driver-595")
    assert "launch/enqueue/args:0" in diff.named("improved")
    assert not [name for name in diff.named("regressed") + diff.named("improved") if "/pinned/" in name]
