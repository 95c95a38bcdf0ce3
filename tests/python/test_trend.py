import csv
from xml.etree import ElementTree

import numpy as np
import pytest
from nights import date_of, night, store, trend
from support import hipgauge, shared
from synthetic import CONTROLS, SUITE, edited

from hipgauge.model import Status

CREATES = {name for name in SUITE if name.startswith("stream/create")}
HOSTS = np.random.default_rng(1).lognormal(0, 0.12, 60)


@pytest.fixture
def db(tmp_path):
    return tmp_path / "history.db"


def stepping(scale, at=8, days=16, **after):
    """Nights on hosts whose speed varies by as much as the step."""
    return [
        night(day, host=HOSTS[day], **({"scale": scale, **after} if day >= at else {})) for day in range(days)
    ]


def names(findings):
    return {finding["name"] for finding in findings}


def checked(db, *flags):
    return hipgauge("trend", "--db", db, "--check", *flags).code


def test_a_step_is_placed_sized_and_explained(db):
    runs = stepping({"stream/create/*": 1.15, "event/*": 0.9}, context={"driver_version": "200"})
    store(db, runs[::-1], tags=lambda index: {"build": str(15 - index)})
    found = trend(db)
    assert names(found["changes"]) == CREATES | {"event/record"}
    for change in found["changes"]:
        truth = 0.15 if change["name"] in CREATES else -0.1
        assert change["change"] == pytest.approx(truth, abs=0.03)
        assert change["low"] < change["change"] < change["high"] < change["low"] + 0.06
        assert change["first_run"] == date_of(8)
        assert change["context_changes"]["driver_version"] == ["100", "200"]
        assert change["tag_changes"] == {"build": ["7", "8"]}
    (event,) = found["events"]
    assert set(event["benchmarks"]) == names(found["changes"])
    assert (hipgauge("trend", "--db", db).code, checked(db)) == (0, 1)


@pytest.mark.parametrize("wild", [(), (0,), (7,), (15,), (14, 15)])
def test_wild_nights_are_no_step(db, wild):
    scale = dict.fromkeys(SUITE, 3.0)
    found = trend(store(db, [night(d, host=HOSTS[d], scale=scale if d in wild else {}) for d in range(16)]))
    assert found["changes"] == found["drifts"] == []


def test_a_wild_control_neither_makes_a_step_nor_hides_one(db):
    runs = stepping({"event/*": 1.15})
    runs[12] = night(12, host=HOSTS[12], scale={"event/*": 1.15, "control/*": 3})
    assert [(one["name"], one["first_run"]) for one in trend(store(db, runs))["changes"]] == [
        ("event/record", date_of(8))
    ]


def test_a_wild_night_hides_no_step(db):
    runs = stepping({"event/*": 1.15})
    runs[3] = night(3, scale={"event/*": 5})
    (change,) = trend(store(db, runs))["changes"]
    assert (change["first_run"], change["change"]) == (date_of(8), pytest.approx(0.15, abs=0.03))


def test_a_slowdown_of_everything_is_caught(db):
    assert names(trend(store(db, stepping(dict.fromkeys(SUITE, 1.1))))["changes"]) == set(SUITE)


def test_one_member_does_not_drag_its_group_along(db):
    name = "memcpy/h2d/pinned/bytes:8"
    assert names(trend(store(db, stepping({name: 4})), "--tolerance", "0")["changes"]) == {name}


def test_figures_that_never_vary_can_step(db):
    runs = [
        night(d, run_noise=0, process_noise=0, scale={"event/*": 1.05} if d > 2 else {}) for d in range(6)
    ]
    (change,) = trend(store(db, runs))["changes"]
    assert change["change"] == pytest.approx(0.05)


def test_a_slower_machine_is_not_red_unless_a_new_kernel_came_with_it(tmp_path):
    def history(name, context):
        after = {"host": 1.5, "context": context}
        runs = [night(d, **after | {"host": 1.5 * HOSTS[d] ** 0.3}) for d in range(8, 16)]
        return store(tmp_path / name, [night(d, host=HOSTS[d] ** 0.3) for d in range(8)] + runs)

    moved = trend(history("moved.db", {"host_name": "other"}))
    assert moved["changes"] == [] and names(moved["machine_changes"]) == set(CONTROLS)
    assert names(trend(history("kernel.db", {"kernel_version": "7"}))["changes"]) == set(SUITE)


def test_a_gpu_control_is_judged_once_the_driver_has_changed(tmp_path):
    controls = {**CONTROLS, "control/gpu/link_read": 1e6}
    for driver, judged in (("100", set()), ("200", {"control/gpu/link_read"})):
        after = {"scale": {"control/gpu/*": 1.3}, "context": {"driver_version": driver}}
        runs = [night(day, controls=controls, **(after if day >= 6 else {})) for day in range(12)]
        assert names(trend(store(tmp_path / driver, runs))["changes"]) == judged


def test_a_new_method_revision_is_no_step(db):
    runs = stepping({"event/*": 2, "control/syscall": 2})
    runs[8:] = [
        edited(edited(run, "event/record", revision=2), "control/syscall", revision=2) for run in runs[8:]
    ]
    found = trend(store(db, runs))
    assert found["changes"] == found["machine_changes"] == []
    assert "2 benchmarks was revised" in found["warnings"][0]


def test_a_step_beside_a_gap_is_placed_at_the_next_figure(db):
    runs = stepping({"event/*": 1.3}, context={"driver_version": "200"})
    runs[8] = edited(runs[8], "event/record", status=Status.ERROR, metrics={})
    (change,) = trend(store(db, runs))["changes"]
    assert change["first_run"] == date_of(9) and "driver_version" in change["context_changes"]


def test_a_change_of_suite_is_named(db):
    suites = [("quick", {}), ("full", {"event/*": 2})]
    runs = [night(d, context={"hipgauge_suite": suites[d > 3][0]}, scale=suites[d > 3][1]) for d in range(8)]
    assert trend(store(db, runs))["changes"][0]["context_changes"]["hipgauge_suite"] == ["quick", "full"]


def test_a_tail_that_is_gated_is_tracked(db):
    runs = [
        edited(
            night(day),
            "event/record",
            gate_p99=True,
            metrics={"p50": (9.0,), "p99": (20.0 + 20 * (day > 4),)},
        )
        for day in range(10)
    ]
    (change,) = trend(store(db, runs))["changes"]
    assert (change["name"], change["metric"]) == ("event/record", "p99")


def test_slow_drift_is_told_from_a_step_and_can_be_accepted_so_far(db):
    runs = [night(day, host=HOSTS[day], scale={"event/*": 1.004**day}) for day in range(60)]
    found = trend(store(db, runs[:35]))
    (drift,) = found["drifts"]
    assert found["changes"] == [] and drift["change"] == pytest.approx(1.004**34 - 1, abs=0.03)
    assert checked(db) == 1
    hipgauge("history", "accept", "35", "--db", db, "--reason", "known")
    assert checked(db) == 0
    assert checked(store(db, runs[35:])) == 1


def test_accepting_covers_only_what_it_names_and_what_came_before(db):
    store(db, stepping({"event/*": 1.3, "stream/destroy": 1.3}))

    def accept(run, *flags):
        assert hipgauge("history", "accept", run, "--db", db, "--reason", "intended", *flags).code == 0
        return checked(db)

    assert accept(8) == 1
    assert accept(9, "--only", "event/*") == 1
    assert accept(12, "--only", "stream/*") == 0
    assert {(one["status"], one["reason"]) for one in trend(db)["changes"]} == {("accepted", "intended")}


def test_a_slowdown_that_was_fixed_is_not_red(db):
    store(db, [night(day, scale={"event/*": 1.3} if 20 <= day < 24 else {}) for day in range(50)])
    changes = [(one["first_run"], one["status"]) for one in trend(db)["changes"]]
    assert changes == [(date_of(20), "recovered"), (date_of(24), "improved")]
    assert checked(db) == 0


def test_tolerance_comes_from_the_flag_then_the_policy_and_waivers_hold(db, tmp_path):
    store(db, stepping({"event/*": 1.15}))
    policy = tmp_path / "policy.toml"
    policy.write_text('tolerance = "30%"')
    assert (checked(db, "--policy", policy), checked(db, "--policy", policy, "--tolerance", "5%")) == (0, 1)
    for year, code in ((9999, 0), (2000, 1)):
        policy.write_text(f'[[waiver]]\nmatch = "event/*"\nreason = "known"\nexpires = {year}-01-01')
        assert checked(db, "--policy", policy) == code


def test_devices_excluded_runs_and_old_runs_are_kept_out(db):
    other = {"context": {"gpu_name": "Other"}, "scale": {"*": 2}}
    store(db, stepping({"event/*": 1.3}, days=11) + [night(day, **other) for day in range(11, 20)])
    assert [change["device"] for change in trend(db)["changes"]] == ["gfx000/synthetic-gpu"]
    assert trend(db, "--device", "other")["changes"] == trend(db, "--last", "3")["changes"] == []
    hipgauge("history", "exclude", 9, 10, 11, "--db", db, "--reason", "wrong build")
    assert trend(db)["changes"] == []


@pytest.mark.parametrize("days", [1, 2, 5])
@pytest.mark.parametrize("controls", [CONTROLS, {}])
def test_a_young_history_says_that_it_is_too_early(db, days, controls):
    store(db, [night(day, controls=controls) for day in range(days)])
    for form in ("text", "html"):
        result = hipgauge("trend", "--db", db, "--check", "--format", form)
        assert result.code == 3 and "too early to tell" in result.out
    suite = ElementTree.fromstring(hipgauge("trend", "--db", db, "--format", "junit").out)
    assert int(suite.get("skipped")) + int(suite.get("errors")) == int(suite.get("tests")) > 1


def test_every_format_carries_the_step(db):
    store(db, stepping({"event/*": 1.3}))
    out = {
        form: hipgauge("trend", "--db", db, "--format", form).out
        for form in ("text", "markdown", "csv", "junit")
    }
    assert out["text"].startswith("REGRESSION: 1 open slowdown") and "accept 9 --event" in out["text"]
    assert "event/record" in out["markdown"]
    assert [row["name"] for row in csv.DictReader(out["csv"].splitlines())] == ["event/record"]
    assert len(ElementTree.fromstring(out["junit"]).findall(".//failure")) == 1


def test_the_dashboard_cannot_replace_the_history(db):
    content = store(db, [night(0)]).read_bytes()
    assert hipgauge("trend", "--db", db, "--format", "html", "--output", db).code == 2
    assert db.read_bytes() == content


def test_recorded_nights(tmp_path):
    nights = sorted(shared("recordings").glob("h200/night-*"))
    old, new = ([path / f"driver-{driver}" for path in nights] for driver in (580, 595))
    db = tmp_path / "history.db"
    for day, run in enumerate(old, start=1):
        hipgauge("history", "add", run, "--db", db, "--date", f"2024-12-{day:02}")
    assert trend(db)["changes"] == trend(db)["drifts"] == []
    for day, run in enumerate(new[2:], start=1):
        hipgauge("history", "add", run, "--db", db, "--date", f"2025-01-{day:02}")
    changes = {change["name"]: change for change in trend(db)["changes"]}
    assert (
        changes["launch/enqueue/args:0"]["change"]
        < -0.08
        < 0.08
        < changes["stream/create/default/low"]["change"]
    )
    assert {change["first_run"] for change in changes.values()} == {"2025-01-01"}
    assert not any("pinned" in name for name in changes)
