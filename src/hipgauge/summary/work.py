"""Counts of work: which count can be compared, how far it may move, and where a change lies."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from hipgauge import fingerprint, remarks
from hipgauge.fingerprint import Context
from hipgauge.metric import INSTRUCTIONS, RUNTIME_INSTRUCTIONS, Metric, as_change
from hipgauge.model import Run
from hipgauge.stats.constants import ALLOCATOR_NOISE, CLEARLY_BEYOND, COUNT_SCATTERS
from hipgauge.summary.summaries import Summaries, Summary
from hipgauge.verdict import Verdict, WorkChange

_HOST_SOFTWARE = ("libc_version", "compiler")


def other_host_software(old: Iterable[Context], new: Context) -> list[str]:
    """The fields that differ, of those that change the instructions outside the runtime."""
    differing = {key for context in old for key in fingerprint.differences(context, new)}
    return [key for key in _HOST_SOFTWARE if key in differing]


def comparable_count(old: Iterable[Context], new: Context) -> Metric:
    """An emulator runs in the calling thread too, so under one the whole count is never judged."""
    only_the_runtime = fingerprint.device_of(new).emulator or other_host_software(old, new)
    return RUNTIME_INSTRUCTIONS if only_the_runtime else INSTRUCTIONS


def despite_dispatch(
    changes: Mapping[str, WorkChange], old: Iterable[Context], new: Context
) -> dict[str, WorkChange]:
    """Where another thread now dispatches, less work may only have moved, and so is no improvement."""
    moved = any(fingerprint.dispatch_differs(context, new) for context in old)
    return {
        name: replace(change, verdict=Verdict.INCONCLUSIVE, note=remarks.LESS_WORK_HERE)
        if moved and change.verdict is Verdict.IMPROVED
        else change
        for name, change in changes.items()
    }


def unsteadiness(eras: Iterable[Sequence[Summary]]) -> float:
    """How far an unchanged count may lie from its median, as a cost. Each era holds runs of one level.

    Counts are exact but for a wait that polls again or a pool that grows, so no curve describes their noise.
    This allows for the furthest run, and for the whole range again.
    """
    widths = [0.0]
    for figures in eras:
        costs = sorted(INSTRUCTIONS.cost(figure.value) for figure in figures)
        middle, span = costs[(len(costs) - 1) // 2], costs[-1] - costs[0]
        widths += [max(costs[-1] - middle, middle - costs[0]) + span]
        widths += [COUNT_SCATTERS * figure.scatter for figure in figures]
    return max(widths)


def work_change(
    name: str, wanted: Metric, old: Mapping[str, float], figures: Summaries, tolerance: float, learned: float
) -> WorkChange:
    """`old` holds the reference's counts, and `learned` is their unsteadiness."""
    new = figures.counts(name)
    metric = wanted if wanted.name in old.keys() & new.keys() else INSTRUCTIONS
    if (figure := figures.of(name, metric)) is None:
        reason = figures.why_not_counted(name) or remarks.IN_NO_COUNT
        return WorkChange(Verdict.MISSING, metric.name, old[metric.name], note=reason)
    return count_change(metric, old, new, tolerance, learned, unsteadiness([[figure]]))


def count_change(
    metric: Metric,
    old: Mapping[str, float],
    new: Mapping[str, float],
    tolerance: float,
    learned: float,
    own: float = 0.0,
) -> WorkChange:
    """`learned` is the unsteadiness of the old counts, and `own` that of the new."""
    cost = metric.cost(new[metric.name]) - metric.cost(old[metric.name])
    width = max(math.log1p(tolerance), learned) + 1e-9  # a count may lie exactly on its tolerance
    if abs(cost) > width and metric == INSTRUCTIONS:
        width = max(width, _allocator_noise(old, new, tolerance))
    verdict = Verdict.OK
    if abs(cost) > width:
        # The new run's own unsteadiness may cast doubt, but not on a change that is clearly beyond.
        proven = abs(cost) > min(own, width + CLEARLY_BEYOND)
        verdict = (Verdict.REGRESSED if cost > 0 else Verdict.IMPROVED) if proven else Verdict.INCONCLUSIVE
    counts = {key: (old.get(key, 0.0), new.get(key, 0.0)) for key in sorted({*old, *new})}
    return WorkChange(verdict, metric.name, *counts[metric.name], as_change(cost), as_change(width), counts)


def _allocator_noise(old: Mapping[str, float], new: Mapping[str, float], tolerance: float) -> float:
    """How far the heap's state may have moved the whole count, if the runtime's own shows no such change."""
    own = RUNTIME_INSTRUCTIONS.name
    if (
        not (old.get(own) and old[INSTRUCTIONS.name] and own in new)
        or abs(new[own] / old[own] - 1) > tolerance / 2
    ):
        return 0.0
    return math.log1p(ALLOCATOR_NOISE * max(1 - old[own] / old[INSTRUCTIONS.name], 0))


def work_warnings(old: Sequence[Context], run: Run) -> Iterator[str]:
    """`old` holds the contexts in which the reference was counted."""
    if run.work and any(fingerprint.dispatch_differs(context, run.context) for context in old):
        yield remarks.OTHER_DISPATCH.format(run=run.path, thread=run.context["dispatch"])
    if old and run.work is None:
        yield remarks.TIME_ALONE.format(run=run.path)
    elif run.work and not old and not run.processes:
        yield remarks.WORK_ALONE.format(run=run.path)
    elif run.work and (fields := other_host_software(old, run.context)):
        yield remarks.OTHER_HOST_SOFTWARE.format(
            fields=" and ".join(fields), metric=RUNTIME_INSTRUCTIONS.name
        )
