"""What a second measurement does to the gate's suspects."""

from dataclasses import replace

import pytest
from gates import (
    ENQUEUE,
    QUIET,
    alone_on_a_fast_host,
    code,
    having,
    partly_fast,
    quiet,
    row_of,
    tonight,
    warnings,
)
from synthetic import CONTROLS, SUITE, counted, edited, make_run

from hipgauge.baseline.learn import learn
from hipgauge.errors import CannotVouchError
from hipgauge.gate.judgement import judge
from hipgauge.judge.options import Options
from hipgauge.model import Status
from hipgauge.policy import Budget, Policy


def second_look(first, again, options=None):
    asked = []

    def remeasure(suspects):
        asked.append(set(suspects.timed))
        return again(figures={name: SUITE[name] for name in suspects.timed if name in SUITE})

    return judge(tonight(scale=first), quiet(), options or Options(), remeasure), asked


def test_suspects_are_measured_again_with_the_controls():
    first = {"launch/enqueue/*": 1.5, "event/record": 1.5}
    judgement, asked = second_look(first, lambda **kw: make_run(100, scale={"launch/*": 1.5}, **QUIET, **kw))
    assert asked == [{"event/record", *ENQUEUE, *CONTROLS}]
    assert having(judgement, "regressed") == ENQUEUE
    assert row_of(judgement, "event/record").verdict == "ok"
    assert any("1 of 3 suspects" in warning for warning in warnings(judgement))


def test_a_green_run_is_not_measured_again():
    assert second_look({}, make_run)[1] == []


def test_a_broken_budget_is_measured_again_too():
    options = Options(Policy(budgets=(Budget("event/record", at_most=1530.0),)))
    assert code(second_look({"event/record": 1.04}, make_run, options)[0]) == 0
    assert code(second_look({"event/record": 1.04}, lambda **kw: make_run(host=1.04, **kw), options)[0]) == 1


def refuse(**_):
    raise CannotVouchError("no GPU")


@pytest.mark.parametrize(
    ("again", "note"),
    [
        (refuse, ""),
        (lambda **kw: replace(make_run(**kw), shortfalls=("killed",)), ""),
        (
            lambda **kw: edited(make_run(**kw), "event/record", status=Status.ERROR, metrics={}),
            "no second measurement",
        ),
        (lambda **kw: make_run(figures={}), "no second measurement"),
        (lambda **kw: make_run(host=3, **kw), "confirmed when measured again"),
    ],
)
def test_a_second_look_that_fails_clears_nothing(again, note):
    judgement = second_look({"event/record": 1.5}, again)[0]
    assert (code(judgement), row_of(judgement, "event/record").note) == (1, note)


def test_a_second_look_in_doubt_clears_nothing_and_says_so():
    first, again = map(alone_on_a_fast_host, (2.0, 1.3))
    judgement = judge(first, partly_fast(), Options(), lambda _: again)
    assert (code(judgement), row_of(judgement, "event/record").note) == (1, "in doubt when measured again")


@pytest.mark.parametrize(
    ("runs", "time", "work", "asked"),
    [
        (3, 1.5, 1, [(True, False)]),
        (1, 1, 1.2, [(False, True)]),
        (3, 1.5, 1.2, []),
    ],
)
def test_only_the_evidence_in_doubt_is_measured_again(runs, time, work, asked):
    baseline, requests = learn([counted(make_run(seed)) for seed in range(runs)], print), []
    run = counted(make_run(99, scale={"event/record": time}), {"event/record": work})
    assert code(judge(run, baseline, Options(), lambda one: requests.append(one) or run)) == 1
    assert [(bool(one.timed), bool(one.counted)) for one in requests] == asked


def test_each_suspect_gets_only_its_own_kind_of_measurement():
    baseline, requests = learn([counted(make_run(seed)) for seed in range(3)], print), []
    run = counted(make_run(99, scale={"event/record": 1.5}), dict.fromkeys(ENQUEUE, 1.2))
    assert code(judge(run, baseline, Options(), lambda one: requests.append(one) or run)) == 1
    assert requests == [(sorted(["event/record", *CONTROLS]), sorted(ENQUEUE))]
