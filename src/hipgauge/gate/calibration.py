"""How the gate does on a set of runs: each is judged by a baseline of all the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np

from hipgauge.baseline.learn import Warn, learn, without_run
from hipgauge.baseline.model import Baseline
from hipgauge.errors import CannotVouchError, InputError
from hipgauge.gate.bands import BandTest
from hipgauge.gate.options import Options
from hipgauge.gate.rows import look_at
from hipgauge.metric import as_change
from hipgauge.model import Run
from hipgauge.summary.summaries import Summaries
from hipgauge.verdict import Verdict

SLOWDOWNS = (0.05, 0.1, 0.2, 0.3, 0.5)


@dataclass(frozen=True, slots=True)
class LeftOut:
    """One unchanged run against a baseline that has not seen it."""

    run: str
    alarms: Sequence[str]
    band: float
    """The median band."""
    alone: Mapping[float, float]
    """For each slowdown, the share of benchmarks that go red when each slows by itself."""
    together: Mapping[float, float]
    """The same when all slow at once."""
    work: Mapping[float, float]
    """The share of the counted ones that go red with that much more work. Empty if none was counted."""
    lacking: Mapping[str, str]


def try_run(run: Run, baseline: Baseline, options: Options) -> LeftOut:
    """Budgets and waivers play no part: this measures the bands. Without times, work stands in for them."""
    look = look_at(Summaries(run), baseline, options)
    rows, tests = look.rows, look.tests
    names = {name for test in tests for name in test.names}
    counts = [(w.change, w.band) for row in rows if (w := row.work) and w.change is not None and w.band]
    if not names and not counts:
        raise CannotVouchError(f"{run.path} has no benchmark in common with the other runs")
    work = {s: fmean((1 + c) * (1 + s) > 1 + band for c, band in counts) for s in SLOWDOWNS if counts}

    def shares(*, pooled: bool) -> dict[float, float]:
        slowed = {s: [test.slowed(s) for test in tests] for s in SLOWDOWNS}
        return {s: len(_red(slowed[s], pooled=pooled)) / len(names) for s in SLOWDOWNS} if names else work

    bands = [as_change(width) for test in tests for width in test.own_widths] or [b for _, b in counts]
    alarms = [row.name for row in rows if row.verdict is Verdict.REGRESSED]
    return LeftOut(
        str(run.path), alarms, median(bands), shares(pooled=False), shares(pooled=True), work, look.lacking
    )


def _red(tests: Sequence[BandTest], *, pooled: bool) -> set[str]:
    return {
        test.names[row]
        for test in tests
        for row in np.flatnonzero(test.beyond(test.widths() if pooled else test.own_widths)).tolist()
    }


def leave_one_out(runs: Sequence[Run], options: Options, warn: Warn) -> list[LeftOut]:
    whole = learn(runs, warn)
    if len(whole.sources) < 2:
        raise InputError("calibrate needs two different runs or more: each is judged by the others")
    by_name = {str(run.path): run for run in runs}
    return [
        try_run(by_name[source.name], without_run(whole, index), options)
        for index, source in enumerate(whole.sources)
    ]


def caught(outcomes: Sequence[LeftOut], slowdown: float) -> tuple[float, float]:
    """The share caught alone, and the share caught together."""
    shares = [(outcome.alone[slowdown], outcome.together[slowdown]) for outcome in outcomes]
    alone, together = np.mean(shares, axis=0)
    return float(alone), float(together)
