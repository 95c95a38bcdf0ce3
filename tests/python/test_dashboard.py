"""What a history puts on the dashboard, and that its commands work. test_board.py tests the page."""

import json
import math

import pytest
from nights import add, counted, night, store, trend
from support import hipgauge
from synthetic import CONTROLS, SUITE

from hipgauge import trend as trend_of

ROW = "stream/destroy"


def dashboard(db, **options):
    return trend_of(db, plots=True, **options).report.dashboard


def history_of(board, name, metric="p50"):
    return next(one for one in board.histories if (one.benchmark, one.metric) == (name, metric))


def two_events(day):
    scale = {ROW: 1.3 if day >= 5 else 1, "launch/enqueue/*": 1.4 if day >= 10 else 1}
    return night(day, scale=scale, context={"driver_version": "200" if day >= 10 else "100"})


def test_each_event_has_its_chart_what_came_with_it_and_links(tmp_path, open_page):
    tags = {"repository": "https://ci:secret@example.org/rocm/clr.git"}
    db = store(tmp_path / "h.db", map(two_events, range(15)), lambda day: tags | {"commit": f"c{day}"})
    hipgauge("trend", "--db", db, "--output", page := tmp_path / "index.html")
    assert "secret" not in page.read_text()
    page = open_page(page)
    assert page.find_element("tag name", "h1").text.startswith(
        "REGRESSION: 2 open slowdowns, in 3 benchmarks"
    )
    latest, earlier = page.find_elements("css selector", "#open .event")
    assert "driver 100 to 200" in latest.text and "Slower in launch/enqueue, 2 benchmarks" in latest.text
    link = latest.find_element("link text", "commit c9 to c10")
    assert link.get_attribute("href") == "https://example.org/rocm/clr/compare/c9...c10"
    assert earlier.find_element("tag name", "figure").text.startswith(f"{ROW} p50")
    assert len(page.find_elements("css selector", ".list a")) == len(SUITE) + len(CONTROLS)
    assert page.find_element("css selector", ".run a").get_attribute("href").endswith("/rocm/clr/commit/c14")


def test_an_events_commands_compare_its_runs_and_accept_it_alone(tmp_path):
    db = add(tmp_path / "h.db", map(two_events, range(15)))
    accept, compare = dashboard(db).open_events[0].commands
    compared = hipgauge(*compare.argv[1:], "--format", "json")
    red = {one["name"] for one in json.loads(compared.out)["benchmarks"] if one["verdict"] == "regressed"}
    assert (compared.code, red) == (1, {"launch/enqueue/args:0", "launch/enqueue/args:256"})

    assert hipgauge(*accept.argv[1:]).code == 0
    after = dashboard(db)
    assert [member.benchmark for card in after.open_events for member in card.members] == [ROW]
    assert [(card.status, card.findings[0].text) for card in after.other_events] == [
        ("accepted", "Accepted: WHY")
    ]


def test_diff_names_a_run_that_the_history_lacks(tmp_path):
    result = hipgauge("diff", "--db", add(tmp_path / "h.db", [night(0)]), 1, 7)
    assert result.code == 2 and "holds no run 7" in result.err


def test_a_drift_is_accepted_for_its_own_benchmarks(tmp_path):
    runs = [night(day, scale={ROW: 1.01**day, "event/record": 1.3 if day >= 8 else 1}) for day in range(30)]
    db = store(tmp_path / "h.db", runs)
    _, drift = dashboard(db).open_events
    assert drift.title.startswith("Slowly") and hipgauge(*drift.commands[0].argv[1:]).code == 0
    assert [finding["name"] for finding in trend(db)["findings"]] == ["event/record"]


def test_the_command_that_accepts_keeps_the_tolerance_that_found_the_event(tmp_path):
    db = store(tmp_path / "h.db", [counted(night(day), {ROW: 1.03 if day >= 6 else 1}) for day in range(12)])
    (event,) = dashboard(db, work_tolerance=0.01).open_events
    assert hipgauge(*event.commands[0].argv[1:]).code == 0
    assert not dashboard(db, work_tolerance=0.01).open_events


def test_outliers_excluded_runs_and_steps_lie_at_their_own_runs(tmp_path):
    factors = [1, 1, 9, 1, 1, 4, 1, 1, 1, *[1.3] * 6]
    db = store(tmp_path / "h.db", [counted(night(day, scale={ROW: f})) for day, f in enumerate(factors)])
    hipgauge("history", "exclude", 3, "--db", db, "--reason", "another job")
    (board,) = (found := dashboard(db)).boards
    times, work = history_of(board, ROW), history_of(board, ROW, "instructions")
    assert [(run.number, run.excluded) for run in board.runs[1:4]] == [(2, ""), (3, "another job"), (4, "")]
    assert math.isnan(times.measured[2]) and times.measured[5] == pytest.approx(4 * SUITE[ROW], rel=0.05)
    assert (times.outliers, times.marks[0].first, found.open_events[0].run) == ([5], 9, 9)
    assert work.measured[-1] == 1100 and not work.outliers


def test_a_young_history_says_why_it_has_no_verdict(tmp_path, open_page):
    db = store(tmp_path / "h.db", [night(0)])
    hipgauge("trend", "--db", db, "--output", tmp_path / "index.html")
    page = open_page(tmp_path / "index.html")
    assert page.find_element("css selector", "#dashboard > p").text.startswith("No verdict on run 1")
    assert page.find_element("css selector", "#explorer output").text.startswith("Run 1, 2026-01-01: 1.")
