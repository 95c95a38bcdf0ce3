"""`trend --since` and `--max-age`."""

from datetime import UTC, datetime, timedelta

from nights import night, said, store, trend
from support import hipgauge


def test_each_finding_is_told_on_one_night(tmp_path):
    db, told = tmp_path / "h.db", []
    for day in range(20):
        scale = {"stream/create/*": 1.2 ** (day >= 8), "event/*": 1.2 ** (day >= 10) * 1.3 ** (day >= 16)}
        store(db, [night(day, scale=scale)])
        if day > 7 and (found := trend(db, "--since", day))["verdict"] == "regression":
            told += [(one["name"], one["first_run_id"]) for one in found["findings"]]
    assert told == [("stream/create", 9), ("event/record", 11), ("event/record", 17)]
    quiet = hipgauge("trend", "--db", db, "--check", "--since", 19)
    assert quiet.code == 0
    assert said(quiet).startswith("No new slowdown since run 19. Still open from before: event/record")
    assert hipgauge("trend", "--db", db, "--check", "--since", 5).code == 1
    assert hipgauge("trend", "--db", db, "--since", 99).code == 2


def test_a_slowdown_is_new_again_when_its_waiver_has_expired(tmp_path):
    db = store(tmp_path / "h.db", [night(day, scale={"event/*": 1.2 ** (day >= 6)}) for day in range(12)])
    policy = tmp_path / "policy.toml"
    policy.write_text('[[waiver]]\nmatch = "event/*"\nreason = "known"\nexpires = 2026-01-11\n')
    codes = [
        hipgauge("trend", "--db", db, "--check", "--policy", policy, "--since", n).code for n in (10, 12)
    ]
    assert codes == [1, 0]


def test_a_history_that_has_stopped_growing_cannot_be_vouched_for(tmp_path):
    dates = [(datetime.now(UTC) - timedelta(days=8 - day)).isoformat() for day in range(6)]
    db = store(tmp_path / "h.db", [night(day, context={"date": date}) for day, date in enumerate(dates)])
    stale = hipgauge("trend", "--db", db, "--max-age", "2d")
    assert (stale.code, "is 3.0 days old" in said(stale)) == (3, True)
    assert hipgauge("trend", "--db", db, "--max-age", "2d", "--check", "--since", 1).code == 3
    assert hipgauge("trend", "--db", db, "--max-age", "4d", "--check").code == 0
