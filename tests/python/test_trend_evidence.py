"""A green trend needs evidence: gaps, excuses, who is who, and what accepting covers."""

import json
from dataclasses import replace

import pytest
from nights import add, date_of, learnable, night, said, save, store, trend, with_metric
from support import hipgauge
from synthetic import CONTROLS, SUITE, edited

from hipgauge.model import Plan, Status

ROW = "event/record"
WITHOUT_ROW = {name: time for name, time in SUITE.items() if name != ROW}


@pytest.fixture
def db(tmp_path):
    return tmp_path / "history.db"


def check(db, *flags):
    return hipgauge("trend", "--db", db, "--check", *flags)


def accept(db, *words):
    return hipgauge("history", "accept", *words, "--db", db, "--reason", "meant")


def policy(db, text):
    (path := db.with_name("policy.toml")).write_text(text)
    return "--policy", path


def waiver(db, pattern):
    return policy(db, f'[[waiver]]\nmatch = "{pattern}"\nreason = "known"\nexpires = 9999-01-01')


def steps(db, *flags):
    return {(one["name"], one["first_run"], one["status"]) for one in trend(db, *flags)["changes"]}


BAD_NIGHTS = {
    "no device": lambda day: edited(night(day), ROW, status=Status.ERROR, metrics={}, message="no device"),
    "no room": lambda day: edited(night(day), ROW, status=Status.SKIPPED, metrics={}, message="no room"),
    "control/syscall": lambda day: edited(night(day), "control/syscall", status=Status.ERROR, metrics={}),
    "3 of 6 planned": lambda day: replace(night(day), plan=Plan(6)),
    f"{ROW} went unmeasured": lambda day: night(day, figures=WITHOUT_ROW),
}


@pytest.mark.parametrize("cause", BAD_NIGHTS)
def test_a_bad_night_withholds_a_pass_until_a_good_one_follows(db, cause):
    add(db, [*map(night, range(6)), BAD_NIGHTS[cause](6)])
    result = check(db)
    assert result.code == 3 and cause in said(result)
    assert trend(db)["verdict"] == "incomplete" and hipgauge("trend", "--db", db).code == 0
    assert "<error" in check(db, "--format", "junit").out
    assert check(add(db, [night(7)])).code == 0


def test_a_failure_outside_the_filter_or_under_a_waiver_is_no_gap(db):
    add(db, [*map(night, range(6)), BAD_NIGHTS["no device"](6)])
    assert check(db, "--filter", "stream").code == check(db, *waiver(db, "event/*")).code == 0
    assert check(db, *waiver(db, "*")).code == check(db, "--filter", "event").code == 3


def test_a_benchmark_that_is_gone_can_be_accepted_and_is_retired_in_time(tmp_path):
    runs = [night(day, **({"figures": WITHOUT_ROW} if day >= 6 else {})) for day in range(22)]
    assert check(store(tmp_path / "long ago.db", runs)).code == 0
    db = store(tmp_path / "lately.db", runs[:10])
    assert check(db).code == 3
    assert (accept(db, 10, "--only", ROW).code, check(db).code) == (0, 0)


def test_rows_that_a_run_never_set_out_to_measure_are_no_gap(db):
    skipping = [edited(night(day), "stream/destroy", status=Status.SKIPPED, metrics={}) for day in range(7)]
    skipping[-1] = replace(night(6, figures={ROW: SUITE[ROW]}), plan=Plan(3, filter="event|control"))
    assert check(add(db, skipping)).code == 0


def test_a_benchmark_that_runs_every_third_night_is_no_gap(db):
    assert check(store(db, [night(d, figures=WITHOUT_ROW if d % 3 else SUITE) for d in range(12)])).code == 0


@pytest.mark.parametrize("controls", [["control/syscall"], CONTROLS])
def test_one_control_that_moves_alone_excuses_nothing(db, controls):
    scale = dict.fromkeys(SUITE, 1.4) | dict.fromkeys(controls, 1.5)
    store(db, [night(day, run_noise=0.003, scale=scale if day >= 5 else {}) for day in range(9)])
    assert {name for name, *_ in steps(db)} == (set() if controls is CONTROLS else set(SUITE))


def on_host(day, kind, scale=None, **context):
    caches = json.dumps([{"level": 2, "size": 1 << (19 + kind)}])
    slower = dict.fromkeys(SUITE, 1 + 0.4 * kind) | (scale or {})
    return night(day, scale=slower, context={"caches": caches, **context})


@pytest.mark.parametrize("spell", [1, 5, 15])
def test_each_kind_of_host_keeps_its_level(db, spell):
    found = trend(store(db, [on_host(day, day // spell % 2) for day in range(30)]))
    assert found["changes"] == found["drifts"] == [] and "2 kinds of host" in found["warnings"][0]


@pytest.mark.parametrize("at", [13, 15])
def test_a_step_that_spans_both_kinds_of_host_is_found(db, at):
    store(db, [on_host(day, day // 5 % 2, {"event/*": 1.15} if day >= at else {}) for day in range(30)])
    assert steps(db) == {(ROW, date_of(at), "open")}


def test_new_hosts_do_not_hide_the_driver_that_came_with_them(db):
    store(db, [on_host(day, day // 8, driver_version=str(day // 8)) for day in range(16)])
    assert check(db).code == 1


def test_a_gpu_keeps_its_history_under_another_name(db):
    names = ("AMD Instinct MI300X", "AMD Radeon Graphics")
    contexts = [{"gpu_name": names[day >= 6], "gpu_uuid": "GPU-1"} for day in range(10)]
    add(db, [night(d, context=c, scale={ROW: 2} if d >= 6 else {}) for d, c in enumerate(contexts)])
    for device in ("amd-instinct-mi300x", "amd-radeon-graphics"):
        assert steps(db, "--device", device) == {(ROW, date_of(6), "open")}
    assert len(learnable(db, 10)) == 10


def test_a_changed_run_setting_is_named(db, tmp_path):
    for day in range(8):
        folder = save(tmp_path / f"night-{day}", night(day, scale={ROW: 2} if day >= 4 else {}))
        for file in folder.glob("*.json"):
            file.write_text(file.read_text().replace(ROW, f"{ROW}/iterations:{10 if day >= 4 else 500}"))
        hipgauge("history", "add", folder, "--db", db)
    assert "iterations:500 to iterations:10" in said(check(db))


def test_a_counter_that_leaves_zero(db):
    runs = [
        with_metric(night(d), "misses", lambda name, d=d: 40 * (name == ROW and d >= 4)) for d in range(8)
    ]
    assert check(add(db, runs)).code == 0
    rules = 'metric = "misses"\nbetter = "lower"\n'
    result = check(db, *policy(db, rules))
    assert result.code == 1 and "misses 0 to 40" in said(result) and "00000" not in result.out
    assert check(db, *policy(db, rules + "absolute_tolerance = 50")).code == 0
    assert check(db, *policy(db, rules.replace("lower", "higher"))).code == 0
    assert check(db, *policy(db, rules.replace("misses", "absent"))).code == 3


def test_a_filter_chooses_rows_and_keeps_the_controls(db):
    store(db, [night(d, host=1.5 if d >= 5 else 1, scale={ROW: 2} if d >= 5 else {}) for d in range(10)])
    assert [check(db, f"--filter={one}").code for one in ("stream", "-event", "event", "absent")] == [
        0,
        0,
        1,
        2,
    ]


def test_rows_that_moved_together_are_one_finding(db):
    after = {"scale": {"stream/create/*": 1.3}, "context": {"driver_version": "200"}}
    store(db, [night(day, **(after if day >= 5 else {})) for day in range(10)])
    (finding,) = trend(db)["findings"]
    assert len(finding["benchmarks"]) == 3
    text = said(check(db))
    assert text.startswith("REGRESSION: 1 open slowdown, in 3 benchmarks")
    assert (
        text.index("driver 100 to 200")
        < text.index("stream/create, 3 benchmarks")
        < text.index("priority:low")
    )


def test_one_event_can_be_accepted_alone(db):
    scales = [{}, {ROW: 1.3, "stream/destroy": 1.3}, {ROW: 2, "stream/destroy": 1.3}]
    store(db, [night(day, scale=scales[day // 5]) for day in range(15)])
    refused = accept(db, 9, "--event")
    assert refused.code == 2 and "run 6, 11" in said(refused)
    result = accept(db, 11, "--event")
    assert result.out.count(" since run ") == 1 and f"{ROW}: +5" in result.out and "Still open" in result.out
    assert {(name, date) for name, date, status in steps(db) if status == "accepted"} == {(ROW, date_of(10))}
    assert accept(db, 6, "--event", "--only", "stream/*").out.count(" since run ") == 1
    assert check(db).code == 1
    hipgauge("history", "accept", 6, 11, "--db", db, "--undo")
    assert {status for *_, status in steps(db)} == {"open"}


def test_a_baseline_learns_from_a_red_run_only_what_was_accepted(db):
    add(db, [night(0)], "--verdict", "pass")
    add(db, [night(1, scale={ROW: 2, "stream/destroy": 2})], "--verdict", "regression")
    accept(db, 2, "--only", ROW)
    green, red = learnable(db, 5)
    assert (set(green.names), set(red.names)) == ({*SUITE, *CONTROLS}, {ROW, *CONTROLS})
