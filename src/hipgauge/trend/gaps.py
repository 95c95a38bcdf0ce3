"""What the latest run leaves unvouched for. A bad night that good ones have followed is no gap."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from hipgauge.metric import COUNTS
from hipgauge.model import Run, is_host_control
from hipgauge.policy.limits import Limits
from hipgauge.stats.constants import RETIRED_AFTER
from hipgauge.summary.complete import shortfalls
from hipgauge.summary.grid import Key
from hipgauge.summary.summaries import is_measured
from hipgauge.trend.timeline import Timeline


class GapCause(Enum):
    NOT_WHOLE = auto()
    FAILED = auto()
    NO_FIGURE = auto()
    NO_COUNT = auto()
    NO_METRIC = auto()
    NOTHING_JUDGED = auto()


class Gap(NamedTuple):
    cause: GapCause
    names: Sequence[str] = ()
    detail: str = ""
    """What the run itself says, of the first of them."""


def find_gaps(timeline: Timeline, run: Run | None, limits: Limits) -> list[Gap]:
    latest, grid = timeline.entries[-1], timeline.grid
    short = shortfalls(run) if run else [""] * (not latest.whole)
    gaps = [Gap(GapCause.NOT_WHOLE, (), cause) for cause in short[:1]]

    found = dict.fromkeys(_lacking_metric(timeline, run, limits), GapCause.NO_METRIC) if run else {}
    found |= dict(_stopped(timeline, run, limits)) | dict.fromkeys(run.failed if run else (), GapCause.FAILED)
    by_cause = defaultdict(list)
    for name, cause in found.items():
        if not limits.waiver(name, latest.context):
            by_cause[cause].append(name)
    for cause, names in by_cause.items():
        gaps.append(Gap(cause, names, run.worst(names[0]).message if run and names[0] in run.names else ""))

    measured = (key.name for key, cost in zip(grid.keys, grid.costs[-1], strict=True) if np.isfinite(cost))
    judged = any(not is_host_control(name) and not limits.waiver(name, latest.context) for name in measured)
    return gaps or [Gap(GapCause.NOTHING_JUDGED)] * (not judged)


def _lacking_metric(timeline: Timeline, run: Run, limits: Limits) -> Iterator[str]:
    has = dict(zip(timeline.grid.keys, np.isfinite(timeline.grid.costs[-1]), strict=True))
    for name in run.benchmarks:
        metric = limits.metric(name)
        if metric and metric not in COUNTS and is_measured(run, name) and not has.get(Key(name, metric)):
            yield name


def _stopped(timeline: Timeline, run: Run | None, limits: Limits) -> Iterator[tuple[str, GapCause]]:
    """Benchmarks that had figures. A run with only time, or only work, is not asked for the other."""
    grid, entries = timeline.grid, timeline.entries
    seen: dict[tuple[str, GapCause], set[int]] = defaultdict(set)
    for key, costs in zip(grid.keys, grid.costs.T, strict=True):
        is_extra = limits.is_extra_tail(key)
        if not is_extra or (run and key.name in run.names and run.worst(key.name).gate_p99):
            kind = GapCause.NO_COUNT if key.metric.is_work else GapCause.NO_FIGURE
            # A gated tail must be there itself, whereas any time will do.
            seen[key.name, GapCause.NO_METRIC if is_extra else kind].update(
                np.flatnonzero(np.isfinite(costs)).tolist()
            )
    now = len(entries) - 1
    counts, times = (
        any(now in runs for (_, kind), runs in seen.items() if kind is one)
        for one in (GapCause.NO_COUNT, GapCause.NO_FIGURE)
    )
    for (name, kind), runs in sorted(seen.items(), key=lambda item: -item[0][1].value):
        asked = counts if kind is GapCause.NO_COUNT else times
        if now in runs or ((counts or times) and not asked) or (run and run.left_out(name)):
            continue
        last, pauses = max(runs), [pause for pause in np.diff(sorted(runs)) - 1 if pause]
        comes_and_goes = len(pauses) > 1 and now - last <= max(pauses)
        retired = now - last > RETIRED_AFTER and not (run and name in run.names)
        if not (comes_and_goes or retired or any(entry.acceptance_of(name) for entry in entries[last + 1 :])):
            yield name, kind
