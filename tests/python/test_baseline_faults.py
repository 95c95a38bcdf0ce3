"""A baseline never learns a change as noise."""

import random

from made_up import (
    ADD,
    CHECK,
    LEARN,
    TREND,
    baseline,
    counted,
    counted_baseline,
    expect,
    history,
    keep,
    more_work,
    nights,
    node_history,
    run,
    scaled,
    slow,
    with_counters,
)
from made_up import in_empty_folder as in_empty_folder
from support import hipgauge


def test_a_run_from_before_an_accepted_step_does_not_undo_it():
    """It does not make the accepted level red, nor widen the limit."""
    baseline()
    expect({0}, "baseline", *nights((8, 9), edit=slow(2, "op/1")), "--accept", "op/1", "-o", "base.json")
    hipgauge("baseline", run("old", 6), *ADD)
    expect({0}, "check", run("same", 10, slow(2, "op/1")), *CHECK)
    expect({1}, "check", run("new", 11, slow(4, "op/1")), *CHECK)


def test_a_run_from_before_an_accepted_gain_does_not_undo_it():
    """After an accepted gain, adding a run from before it does not bring the old level back."""
    baseline()
    expect({0}, "baseline", run("fast", 9, slow(0.5, "op/1")), "--accept", "op/1", "-o", "base.json")
    hipgauge("baseline", run("old", 6), *ADD)
    expect({1}, "check", run("new", 11), *CHECK)


def test_accepting_from_a_history_takes_the_level_after_the_step():
    """--db with --accept takes the level after the step."""
    baseline()
    history(*(f"night-{d}" for d in range(6)), *nights(range(6, 10), edit=slow(2, "op/1")))
    expect({0}, *LEARN, "--accept", "op/1")
    expect({0}, "check", run("same", 10, slow(2, "op/1")), *CHECK)
    expect({1}, "check", run("new", 11, slow(3, "op/1")), *CHECK)


def test_accepting_an_earlier_releases_run_keeps_the_newer_metrics():
    """Accepting a run with no retained_bytes does not let a leak pass."""
    edit = with_counters(retained_bytes=0)
    baseline(edit=edit())
    hipgauge("baseline", run("meant", 7), "--accept", "*", "-o", "base.json")
    expect({1, 3}, "check", run("new", 9, edit(retained_bytes=4096)), *CHECK)


def test_accepting_times_alone_keeps_the_counts():
    counted_baseline()
    expect({0}, "baseline", run("meant", 7), "--accept", "*", "-o", "base.json")
    expect({1}, "check", counted("new", 9, more_work(2)), *CHECK)


def test_a_nodes_slow_gpu_is_not_learned():
    node_history(7, lambda day, gpu: slow(2, "op/1") if gpu == 2 else keep)
    expect({0}, *LEARN)
    expect({1}, "check", run("new", 11, slow(2, "op/1")), *CHECK)


def test_a_slowdown_that_recovered_is_not_learned():
    history(*nights(range(5)), *nights(range(5, 8), edit=slow(2, "op/1")), *nights(range(8, 12)))
    expect({0}, *TREND)
    expect({0}, *LEARN)
    expect({0}, "check", run("same", 13), *CHECK)
    expect({1}, "check", run("new", 14, slow(1.5, "op/1")), *CHECK)


def test_an_accepted_step_in_work_sets_the_level():
    history(*(counted(f"n{d}", d, more_work(1 + 0.5 * (d > 5))) for d in range(10)))
    expect({1}, *TREND)
    expect({3}, *LEARN)
    expect({0}, "history", "accept", 10, "--db", "h.db", "--reason", "meant")
    expect({0}, *LEARN)
    expect({0}, "check", counted("same", 11, more_work(1.5)), *CHECK)
    expect({1}, "check", counted("new", 12, more_work(1.8)), *CHECK)


def test_three_odd_counts_in_ten_do_not_hide_twice_the_work():
    runs = [counted(f"n{d}", d, more_work(1.6 if d in (1, 4, 7) else 1)) for d in range(10)]
    expect({0}, "baseline", *runs, "-o", "base.json")
    expect({1, 3}, "check", counted("new", 12, more_work(2)), *CHECK)


def test_noise_is_still_learned():
    noise = random.Random(3)

    def night(day):
        f = {f"op/{i}": noise.gauss(1, 0.04) for i in range(10)}
        return run(f"n{day}", day, lambda row, p: scaled(row, f.get(row["name"], 1)))

    history(*map(night, range(12)))
    expect({0}, *LEARN)
    for day in range(12, 16):
        expect({0}, "check", night(day), *CHECK)
        expect({0}, "baseline", f"n{day}", *ADD)
