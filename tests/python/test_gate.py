"""The rule itself, on seeded runs in memory."""

from dataclasses import replace
from datetime import date
from functools import cache

import pytest
from gates import (
    ENQUEUE,
    QUIET,
    alone_on_a_fast_host,
    code,
    doubts,
    having,
    learned,
    partly_fast,
    quiet,
    row_of,
    tonight,
    warnings,
)
from support import shared
from synthetic import CONTROLS, SUITE, edited, large_suite, make_run

from hipgauge.baseline.learn import learn
from hipgauge.gate.calibration import caught, leave_one_out
from hipgauge.gate.judgement import judge
from hipgauge.judge.options import Options
from hipgauge.model import Plan, Status
from hipgauge.policy import Policy, Rule, Settings, Waiver
from hipgauge.read import load_run

HOSTS = (1.0, 0.95, 1.3, 1.05, 0.9, 1.4, 1.0, 1.15)
LINK = {**CONTROLS, "control/gpu/link": 5000.0}


@cache
def varied():
    """Learned on hosts of very different speeds, which the controls follow."""
    return learn([make_run(seed, host=host, **QUIET) for seed, host in enumerate(HOSTS)], print)


def with_metric(run, name, metric, value):
    return edited(run, name, metrics={**run.worst(name).metrics, metric: (value,) * 3})


def test_one_row_slowing_alone_is_caught_on_a_quiet_machine():
    judgement = judge(tonight(scale={"event/record": 1.1}), quiet(), Options())
    assert (code(judgement), having(judgement, "regressed")) == (1, {"event/record"})
    assert row_of(judgement, "event/record").change == pytest.approx(0.1, abs=0.02)


def test_no_band_is_narrower_than_the_tolerance():
    run, baseline = make_run(99, scale={"event/record": 1.04}), learned()
    assert code(judge(run, baseline, Options())) == 0
    assert code(judge(run, baseline, Options(tolerance=0.03))) == 1
    assert code(judge(make_run(99), baseline, Options(tolerance=0))) == 0


def test_a_speed_up_passes():
    judgement = judge(tonight(scale={"stream/*": 0.7}), quiet(), Options())
    assert code(judgement) == 0
    assert having(judgement, "improved") == {name for name in SUITE if name.startswith("stream")}


def test_everything_slowing_at_once_is_caught():
    slower = {name: 1.2 * time for name, time in SUITE.items()}
    assert having(judge(tonight(figures=slower, host=1.2), varied(), Options()), "regressed") == set(SUITE)


def test_a_slow_host_is_no_regression_and_rows_show_both_changes():
    judgement = judge(tonight(host=1.35), varied(), Options())
    row = row_of(judgement, "event/record")
    assert (code(judgement), row.verdict) == (0, "ok")
    assert row.raw_change > 0.25
    assert abs(row.change) < 0.03


def test_without_the_adjustment_the_bands_must_span_the_hosts():
    run = tonight(scale={"event/record": 1.25})
    row = row_of(judge(run, varied(), Options(controls=False)), "event/record")
    assert row.verdict != "regressed"
    assert row.change == pytest.approx(row.raw_change)
    assert row_of(judge(run, varied(), Options()), "event/record").verdict == "regressed"


@pytest.mark.parametrize("factor", [0.3, 0.8, 1.3, 3])
@pytest.mark.parametrize("moved", ["control/*", "control/syscall"])
def test_host_controls_never_turn_the_gate_red(moved, factor):
    assert not having(judge(tonight(scale={moved: factor}), varied(), Options()), "regressed")


@pytest.mark.parametrize(("slowdown", "expected"), [(1.0, 0), (1.3, 1), (1.6, 1), (2.0, 1)])
def test_a_fast_host_that_the_baseline_knows_lets_no_slowdown_pass(slowdown, expected):
    """Up to +75%, the row is still faster than on the baseline's median host."""
    judgement = judge(tonight(host=0.6, scale={"event/record": slowdown}), partly_fast(), Options())
    assert code(judgement) == expected
    assert max(judgement.reaches) < 0.3
    assert having(judgement, "regressed") <= {"event/record"}


def test_with_no_other_benchmark_to_show_that_the_host_is_fast_such_a_slowdown_gets_no_verdict():
    judgement = judge(alone_on_a_fast_host(1.3), partly_fast(), Options())
    assert (code(judgement), having(judgement, "regressed")) == (3, set())
    assert "on a host this fast" in doubts(judgement)[0]


def test_controls_that_are_fast_by_themselves_make_nothing_red():
    assert not having(judge(tonight(scale={"control/*": 0.6}), partly_fast(), Options()), "regressed")


def test_a_machine_that_is_slower_all_over_cannot_be_vouched_for():
    """Even on rows that never followed the host before."""
    runs = [make_run(seed, scale={"control/*": host}, **QUIET) for seed, host in enumerate(HOSTS)]
    assert code(judge(tonight(host=2), learn(runs, print), Options())) == 3


def test_an_unseen_machine_is_named_and_widens_the_bands():
    usual, unseen = (judge(tonight(host=host), quiet(), Options()) for host in (1.0, 1.25))
    assert any("machine differs" in warning and "control/syscall" in warning for warning in warnings(unseen))
    assert not warnings(usual)
    assert row_of(unseen, "event/record").band > 3 * row_of(usual, "event/record").band
    assert not having(unseen, "regressed")


@pytest.mark.parametrize("field", ["kernel_version", "kernel_driver_version"])
def test_a_new_kernel_cannot_hide_behind_the_controls(field):
    judgement = judge(tonight(host=1.3, context={field: "7.0"}), varied(), Options())
    assert code(judgement) == 3
    assert "new kernel" in doubts(judgement)[0]
    assert code(judge(tonight(context={field: "7.0"}), varied(), Options())) == 0


def test_one_moved_control_cannot_hide_a_slowdown_on_a_fast_host():
    baseline = learn([make_run(seed, host=host, run_noise=0.02) for seed, host in enumerate(HOSTS)], print)
    slowed = {"host": 0.92, "scale": {"control/syscall": 1.5, "event/record": 1.24}}
    assert code(judge(tonight(**slowed), baseline, Options())) == 0
    judgement = judge(tonight(**slowed, context={"kernel_version": "7"}), baseline, Options())
    assert (code(judgement), having(judgement, "inconclusive")) == (3, {"event/record"})


def test_gpu_controls_adjust_only_under_the_same_software():
    def linked(seed, link, **context):
        scale = {"control/gpu/link": link, "memcpy/*": link}
        return make_run(seed, controls=LINK, scale=scale, context=context, **QUIET)

    baseline = learn([linked(seed, link) for seed, link in enumerate((1, 1.1, 1.05, 1.15, 1, 1.1))], print)
    assert row_of(judge(linked(99, 1.12), baseline, Options()), "memcpy/h2d/pinned/bytes:8").band < 0.1
    assert code(judge(linked(99, 2), baseline, Options())) != 1
    red = having(judge(linked(99, 2, driver_version="101"), baseline, Options()), "regressed")
    assert red == {"control/gpu/link", *(name for name in SUITE if name.startswith("memcpy"))}


def test_related_rows_pool_their_evidence_and_leave_an_unchanged_sibling_alone():
    noisy = {"figures": large_suite(), "run_noise": 0.03, "processes": 2, "process_noise": 0.01}
    baseline = learned(**noisy)
    alone = judge(make_run(99, scale={"family0/op0/size:1": 1.16}, **noisy), baseline, Options())
    scale = {"family0/op0/*": 1.16, "family0/op0/size:2": 1 / 1.16}
    together = judge(make_run(99, scale=scale, **noisy), baseline, Options())
    assert not having(alone, "regressed")
    red = having(together, "regressed")
    assert len(red) >= 7
    assert all(name.startswith("family0/op0/") and name != "family0/op0/size:2" for name in red)
    assert row_of(together, "family0/op0/size:1").pooled


@pytest.mark.parametrize("runs", [1, 2, 6])
def test_without_any_variance_exactly_the_delayed_rows_go_red(runs):
    scale = {"memcpy/*": 1.08, "memcpy/*:8": 1 / 1.08}
    red = having(judge(make_run(99, scale=scale), learned(runs), Options()), "regressed")
    assert red == {name for name in SUITE if name.startswith("memcpy") and not name.endswith(":8")}


@pytest.mark.parametrize("seed", range(3))
def test_one_run_passes_a_second_and_still_catches_a_doubling(seed):
    noisy = {"figures": large_suite() | SUITE, "process_noise": 0.05, "run_noise": 0.02}
    baseline = learn([make_run(seed, **noisy)], print)
    unchanged = judge(make_run(99 + seed, host=1.05, **noisy), baseline, Options())
    assert code(unchanged) == 0
    assert any("provisional" in warning and "4 more runs" in warning for warning in warnings(unchanged))
    blocking = make_run(99, scale={"launch/enqueue/*": 2}, context={"env.CUDA_LAUNCH_BLOCKING": "1"}, **noisy)
    judgement = judge(blocking, baseline, Options())
    assert having(judgement, "regressed") == ENQUEUE
    assert judgement.machine.differences == {"env.CUDA_LAUNCH_BLOCKING": ("unset", "1")}


def test_a_baseline_without_controls_still_gates():
    judgement = judge(tonight(controls={}, scale={"event/*": 1.2}), learned(controls={}, **QUIET), Options())
    assert having(judgement, "regressed") == {"event/record"}
    assert any("no controls" in warning for warning in warnings(judgement))


def test_wide_bands_are_inconclusive_and_too_many_cannot_vouch():
    baseline = learned(run_noise=0.2, controls={})
    run = make_run(99, controls={})
    judgement = judge(run, baseline, Options())
    assert (code(judgement), having(judgement, "inconclusive")) == (3, set(SUITE))
    assert code(judge(run, baseline, Options(Policy(blind_share=1)))) == 0
    assert code(judge(run, baseline, Options(Policy(blind_share=1), strict=True))) == 3
    assert code(judge(make_run(99, controls={}, scale={"event/*": 20}), baseline, Options())) == 1


def test_one_wild_process_is_no_regression():
    run, wild = tonight(), tonight(figures={name: 10 * time for name, time in SUITE.items()})
    run = replace(run, processes=(*run.processes[:5], wild.processes[5]))
    assert code(judge(run, quiet(), Options())) == 0


def test_a_row_that_turns_erratic_needs_more_proof():
    def verdict(*factors):
        metrics = {"p50": tuple(1500 * factor for factor in factors)}
        return row_of(
            judge(edited(tonight(), "event/record", metrics=metrics), quiet(), Options()), "event/record"
        ).verdict

    assert verdict(1.15, 1.15, 1.15, 1.15, 1.15, 1.15) == "regressed"
    assert verdict(1.0, 1.1, 1.2, 1.3, 1.5, 1.7) == "inconclusive"
    assert verdict(2.0, 2.2, 2.4, 2.6, 3.0, 3.4) == "regressed"


def test_a_lower_false_alarm_rate_widens_the_bands():
    baseline, run = learned(run_noise=0.03), tonight()
    strict, loose = (judge(run, baseline, Options(Policy(false_alarm_rate=rate))) for rate in (0.001, 0.2))
    assert row_of(strict, "event/record").band > 1.5 * row_of(loose, "event/record").band


def test_only_contention_rows_are_gated_on_their_tail():
    run = with_metric(tonight(), "launch/round_trip", "p99", 50_000.0)
    assert code(judge(run, quiet(), Options())) == 0
    row = row_of(
        judge(edited(run, "launch/round_trip", gate_p99=True), quiet(), Options()), "launch/round_trip"
    )
    assert (row.verdict, row.metric) == ("regressed", "p99")


@pytest.mark.parametrize(
    ("higher_is_better", "value", "verdict"),
    [(True, 50, "regressed"), (True, 200, "improved"), (False, 200, "regressed"), (True, 0, "regressed")],
)
def test_a_counter_is_judged_in_its_direction(higher_is_better, value, verdict):
    baseline = learn([with_metric(make_run(seed), "event/record", "hits", 100.0) for seed in range(3)], print)
    options = Options(Policy(rules=(Rule("event/*", Settings(None, None, "hits", higher_is_better)),)))
    run = with_metric(make_run(99), "event/record", "hits", float(value))
    assert row_of(judge(run, baseline, options), "event/record").verdict == verdict
    assert having(judge(make_run(99), baseline, options), "error") == {"event/record"}


def test_a_metric_that_nobody_has_is_no_pass_and_the_row_is_still_gated():
    options = Options(Policy(Settings(metric="typo_per_second", higher_is_better=True)))
    judgement = judge(tonight(scale={"event/*": 2}), quiet(), options)
    assert having(judgement, "regressed") == {"event/record"}
    assert "typo_per_second" in doubts(judgement)[0]


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({"status": Status.ERROR, "metrics": {}}, "error"),
        ({"status": Status.SKIPPED, "metrics": {}}, "skipped"),
        ({"revision": 2}, "error"),
    ],
)
@pytest.mark.parametrize("name", ["event/record", "control/syscall"])
def test_a_row_that_cannot_be_compared_cannot_be_vouched_for(name, changes, verdict):
    run = edited(tonight(), name, **changes)
    judgement = judge(run, quiet(), Options())
    assert (code(judgement), having(judgement, verdict)) == (3, {name})
    waiver = Waiver(name, "known", date(2030, 1, 1))
    assert code(judge(run, quiet(), Options(Policy(waivers=(waiver,)), today=date(2029, 1, 1)))) == 0


def test_a_vanished_row_counts_unless_the_filter_left_it_out():
    run = tonight(figures={"event/record": 1500.0, "event/novel": 9.0})
    assert code(judge(run, quiet(), Options())) == 3
    filtered = judge(replace(run, plan=Plan(6, filter="event|control")), quiet(), Options())
    assert (code(filtered), having(filtered, "new")) == (0, {"event/novel"})


def test_a_run_that_is_not_whole_never_passes_but_can_go_red():
    short = ("5 of 6 processes",)
    assert code(judge(replace(tonight(), shortfalls=short), quiet(), Options())) == 3
    assert code(judge(replace(tonight(scale={"event/*": 2}), shortfalls=short), quiet(), Options())) == 1


def test_false_alarms_stay_under_the_rate_with_normal_noise():
    noisy = {
        "figures": large_suite(),
        "run_noise": 0.03,
        "process_noise": 0.03,
        "processes": 2,
        "repetitions": 1,
    }
    baseline = learned(6, **noisy)
    assert sum(code(judge(make_run(seed, **noisy), baseline, Options())) != 0 for seed in range(50, 70)) <= 1


@pytest.mark.parametrize("driver", ["580", "595"])
def test_the_recorded_nights_stay_green_and_slowdowns_are_caught(driver):
    nights = sorted(shared("recordings").glob(f"h200/night-*/driver-{driver}"))
    outcomes = leave_one_out([load_run(night) for night in nights], Options(), pytest.fail)
    assert sum(bool(outcome.alarms) for outcome in outcomes) <= 1
    assert caught(outcomes, 0.2)[0] >= 0.6
    assert caught(outcomes, 0.3)[0] >= 0.8
