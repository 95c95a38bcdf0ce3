import csv
from dataclasses import replace

import pytest
from nights import add, counted, learnable, night, said, trend
from support import hipgauge

from hipgauge import trend as trend_of

ROW = "event/record"
MORE = {ROW: 1.11}
"""110 instructions on top of 1100."""


@pytest.fixture
def db(tmp_path):
    return tmp_path / "history.db"


def stepping(db, work, *, timed=True, outside=100.0, **after):
    old = [counted(night(day, context={"libc_version": "2.36"}), timed=timed) for day in range(4)]
    return add(
        db, old + [counted(night(d, **after), work, timed=timed, outside=outside) for d in range(4, 8)]
    )


def check(db, *flags):
    return hipgauge("trend", "--db", db, "--check", *flags)


@pytest.mark.parametrize("timed", [True, False])
def test_a_step_in_work_is_open_and_says_why(db, timed):
    (step,) = trend(stepping(db, MORE, timed=timed))["changes"]
    assert (step["name"], step["metric"], step["status"]) == (ROW, "instructions", "open")
    assert (step["change"], step["before"]) == pytest.approx((0.1, 1100), rel=1e-3)
    result = check(db)
    assert result.code == 1 and "+110 instructions (+10%), all in libamdhip64" in said(result)
    assert check(db, "--work-tolerance", "12%").code == 0
    assert check(db, "--tolerance", "50%").code == 1


def test_controls_never_adjust_a_count(db):
    assert check(stepping(db, {"*": 1.11}, host=1.1)).code == 1


def test_more_work_that_came_with_a_gain_in_time_is_not_open(db):
    stepping(db, MORE, scale={ROW: 0.8})
    assert {one["status"] for one in trend(db)["changes"]} == {"offset", "improved"}
    assert check(db).code == 0


@pytest.mark.parametrize("metric", ["p99", "cpu_time"])
def test_a_row_s_time_is_whatever_metric_the_policy_chose(db, tmp_path, metric):
    policy = tmp_path / "policy.toml"
    policy.write_text(f'metric = "{metric}"')
    assert check(stepping(db, MORE, scale={ROW: 0.8}), "--policy", policy).code == 0
    slower = stepping(tmp_path / "slower.db", {}, scale={ROW: 1.5})
    samples = check(slower, "--policy", policy, "--format", "prometheus").out.splitlines()
    (change,) = (line for line in samples if line.startswith("hipgauge_change_ratio") and ROW in line)
    assert float(change.split()[-1]) == pytest.approx(0.5, abs=0.05)


def test_a_step_in_time_alone_says_that_work_did_not_move(db):
    assert "not in this thread's code" in said(check(stepping(db, {}, scale={ROW: 1.3})))


@pytest.mark.parametrize(("work", "code"), [({}, 0), (MORE, 1)])
def test_another_libc_leaves_the_runtime_s_instructions(db, work, code):
    result = check(stepping(db, work, outside=400.0, context={"libc_version": "2.39"}))
    assert result.code == code and "judged by runtime_instructions" in said(result)


def test_runs_with_and_without_work_mix(db):
    kinds = (lambda run, _: run, counted, lambda run, work: counted(run, work, timed=False))
    for day in range(12):
        add(db, [kinds[day % 3](night(day), MORE if day >= 6 else {})])
        # One kind needs six runs. A second count with more work withholds a pass, and a third is red.
        assert check(db).code == (3 if day < 7 or day == 8 else 1 if day >= 10 else 0)


def test_a_row_that_is_no_longer_counted_is_a_gap(db):
    last = counted(night(6))
    last = replace(last, work=last.work.only(set(last.names) - {ROW}))
    result = check(add(db, [*(counted(night(day)) for day in range(6)), last]))
    assert result.code == 3 and f"{ROW} got no verdict: no counting process" in said(result)


def test_work_is_stored_exported_and_plotted_beside_time(db, tmp_path):
    stepping(db, MORE)
    assert learnable(db, 1)[0].work.repetitions(ROW, "instructions") == [(1210.0,)]
    hipgauge("history", "export", "--db", db, "-o", out := tmp_path / "out")
    stored = (tmp_path / "history-run-7" / "work" / "process-1.json").read_bytes()
    assert (out / "run-8" / "work" / "process-1.json").read_bytes() == stored
    rows = csv.DictReader((out / "work.csv").read_text().splitlines())
    assert {row["count"] for row in rows if row["metric"] == "instructions"} == {"1100.0", "1210.0"}
    assert "instructions" not in (out / "figures.csv").read_text()
    histories = trend_of(db, plots=True).report.dashboard.boards[0].histories
    assert [(one.metric, one.unit) for one in histories if one.benchmark == ROW][:2] == [
        ("p50", "ns"),
        ("instructions", "instructions"),
    ]


def test_work_that_moved_to_another_thread_is_no_improvement(db):
    threads = [("direct", 1.0)] * 4 + [("helper", 0.5)] * 4
    add(
        db,
        [
            counted(night(d, context={"dispatch": how}), {"*": share})
            for d, (how, share) in enumerate(threads)
        ],
    )
    assert {one["status"] for one in trend(db)["changes"]} == {"unconfirmed"} and check(db).code == 0
