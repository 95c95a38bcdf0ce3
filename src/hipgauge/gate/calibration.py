"""How the gate does on a set of runs: each is judged by a baseline of all the others."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

import numpy as np

from hipgauge.baseline.learn import Warn, learn, without_run
from hipgauge.baseline.model import Baseline
from hipgauge.errors import CannotVouchError, InputError
from hipgauge.gate.limits import LimitTest
from hipgauge.gate.look import look_at
from hipgauge.judge.controls import is_slower
from hipgauge.judge.options import Options
from hipgauge.metric import as_change
from hipgauge.model import Run
from hipgauge.reasons import Cause, Reason
from hipgauge.summary.summaries import Summaries
from hipgauge.verdict import Verdict

SLOWDOWNS = (0.05, 0.1, 0.2, 0.3, 0.5)


@dataclass(frozen=True, slots=True)
class LeftOut:
    """One unchanged run against a baseline that has not seen it."""

    run: str
    alarms: Sequence[str]
    limit: float
    """The median one."""
    alone: Mapping[float, float]
    """For each slowdown, the share of benchmarks that go red when each slows by itself."""
    together: Mapping[float, float]
    """The same when all slow at once."""
    work: Mapping[float, float]
    """The share of the counted ones that go red with that much more work. Empty if none was counted."""
    remarks: Sequence[Reason]


def try_run(run: Run, baseline: Baseline, options: Options) -> LeftOut:
    """Budgets and waivers play no part: this measures the limits. Without times, work stands in for them."""
    unbound = replace(options, policy=replace(options.policy, budgets=(), waivers=()))
    look = look_at(Summaries(run), baseline, unbound)
    names = {name for test in look.tests for name in test.names}
    counts = [(work.size, work.limit or 0) for result in look.results if (work := result.work)]
    if not names and not counts:
        raise CannotVouchError(f"{run.path} has no benchmark in common with the other runs")
    work_caught = {
        s: fmean(size + math.log1p(s) > limit for size, limit in counts) for s in SLOWDOWNS if counts
    }

    def shares(*, pooled: bool) -> dict[float, float]:
        if not names:
            return work_caught
        return {
            s: len(_red([test.slowed(s) for test in look.tests], pooled=pooled)) / len(names)
            for s in SLOWDOWNS
        }

    limits = [limit for test in look.tests for limit in test.own_limits] or [limit for _, limit in counts]
    alarms = [result.name for result in look.results if result.verdict is Verdict.REGRESSED]
    remarks = [
        reason for reason in look.reasons if reason.cause in (Cause.JUDGED_AS_USUAL, Cause.IDLE_METRIC)
    ]
    caught_alone, caught_together = shares(pooled=False), shares(pooled=True)
    return LeftOut(
        str(run.path), alarms, as_change(median(limits)), caught_alone, caught_together, work_caught, remarks
    )


def _red(tests: Sequence[LimitTest], *, pooled: bool) -> set[str]:
    return {
        name for test in tests for name, change in test.changes(pooled=pooled).items() if is_slower(change)
    }


def leave_one_out(runs: Sequence[Run], options: Options, warn: Warn) -> list[LeftOut]:
    complete = learn(runs, warn)
    if len(complete.sources) < 2:
        raise InputError("calibrate needs two different runs or more: each is judged by the others")
    by_name = {str(run.path): run for run in runs}
    return [
        try_run(by_name[source.name], without_run(complete, index), options)
        for index, source in enumerate(complete.sources)
    ]


def caught(outcomes: Sequence[LeftOut], slowdown: float) -> tuple[float, float]:
    """The share caught alone, and the share caught together."""
    shares = [(outcome.alone[slowdown], outcome.together[slowdown]) for outcome in outcomes]
    alone, together = np.mean(shares, axis=0)
    return float(alone), float(together)
