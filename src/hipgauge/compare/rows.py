"""The verdict on each benchmark of two runs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hipgauge import remarks
from hipgauge.compare.comparison import THRESHOLD, DiffOptions, DiffRow
from hipgauge.compare.evidence import Paired, Subject, Unpaired
from hipgauge.metric import TAIL, Metric, as_change
from hipgauge.model import Status
from hipgauge.stats.discoveries import discoveries
from hipgauge.summary.summaries import Summaries, usual_metric
from hipgauge.summary.weighing import despite_scatter
from hipgauge.verdict import GROSS_SLOWDOWN, Verdict, why_not_comparable


@dataclass(frozen=True, slots=True)
class Sides:
    old: Summaries
    new: Summaries
    options: DiffOptions

    def metric(self, name: str) -> Metric:
        """The one to judge: the flag's, else the policy's, else the best that both runs have."""
        runs = self.old.run, self.new.run
        if self.options.metric is not None:
            return Metric.named(self.options.metric)
        chosen = self.options.policy.settings(name).chosen_metric
        if chosen and any(run.repetitions(name, chosen.name) for run in runs):
            return chosen
        return usual_metric(name, *runs)

    def subject(self, name: str, metric: Metric) -> Subject | None:
        old, new = self.old.of(name, metric), self.new.of(name, metric)
        lockstep = all(run.plan and run.plan.lockstep for run in (self.old.run, self.new.run))
        return Subject(name, metric, old, new, lockstep) if old and new else None


def judge_rows(names: Sequence[str], sides: Sides, evidence: Paired | Unpaired) -> list[DiffRow]:
    rows = [row for name in names for row in _examine(name, sides, evidence)]
    p_values = [row.p_value for row in rows if row.p_value is not None]
    significant = iter(discoveries(p_values, sides.options.false_discoveries))
    judged: dict[str, DiffRow] = {}
    for row in rows:
        if row.p_value is not None and next(significant):
            row = _called(row)
        # A benchmark's tail takes its row only when it alone regressed.
        first = judged.setdefault(row.name, row)
        if row.verdict is Verdict.REGRESSED and first.verdict is not Verdict.REGRESSED:
            judged[row.name] = replace(row, note=remarks.ONLY_IN.format(metric=row.metric))
    return list(judged.values())


def broken_controls(names: Sequence[str], sides: Sides) -> list[DiffRow]:
    """Without them, nothing tells a slow machine from slow code."""
    return [row for name in names if (row := _obstacle(name, sides)) and row.obstacle()]


def _examine(name: str, sides: Sides, evidence: Paired | Unpaired) -> Iterator[DiffRow]:
    if obstacle := _obstacle(name, sides):
        yield obstacle
        return
    metric = sides.metric(name)
    yield _estimated(name, metric, sides, evidence) or _without_figure(name, metric, sides)
    # A tail varies between runs by far more than is allowed for, so only pairs can judge it.
    gates_tail = sides.options.paired and sides.new.run.worst(name).gate_p99 and metric.name == "p50"
    if gates_tail and (tail := _estimated(name, TAIL, sides, evidence)):
        yield tail


def _obstacle(name: str, sides: Sides) -> DiffRow | None:
    old = sides.old.run
    before = old.worst(name) if name in old.names else None
    if before and before.status is Status.ERROR:
        note = remarks.FAILED_IN.format(run=old.path.name, message=before.message)
        return DiffRow(name=name, verdict=Verdict.ERROR, note=note)
    revision = before.revision if before and before.status is Status.OK else None
    if why := why_not_comparable(sides.new.run, name, revision, remarks.MEASURE_BOTH_AGAIN):
        verdict, note = why
        # A run of work alone need not list a benchmark that has no count.
        expected = revision is not None and bool(sides.new.run.processes or sides.old.counts(name))
        return DiffRow(name=name, verdict=verdict, note=note, expected=expected)
    return None


def _without_figure(name: str, metric: Metric, sides: Sides) -> DiffRow:
    row = DiffRow(name=name, verdict=Verdict.MISSING, metric=metric.name)
    if not (sides.old.run.processes and sides.new.run.processes):
        reason = sides.new.why_not_counted(name) or sides.old.why_not_counted(name) or remarks.ON_ONE_SIDE
        note = remarks.NOT_COUNTED.format(reason=reason)
        return replace(row, verdict=Verdict.SKIPPED, metric="", note=note, expected=False)
    if sides.old.of(name, metric):
        return replace(row, note=remarks.NEW_SIDE_LACKS.format(metric=metric.name))
    verdict = Verdict.NEW if sides.new.of(name, metric) else Verdict.SKIPPED
    return replace(
        row, verdict=verdict, note=remarks.OLD_SIDE_LACKS.format(metric=metric.name), expected=False
    )


def _estimated(name: str, metric: Metric, sides: Sides, evidence: Paired | Unpaired) -> DiffRow | None:
    """The row as it stands until its change proves significant."""
    if not (subject := sides.subject(name, metric)) or not (shift := evidence.shift(subject)):
        return None
    settings = sides.options.policy.settings(name)
    threshold = settings.tolerated(subject.old.value, flag=sides.options.threshold, default=THRESHOLD)
    centre, margin = shift.change.value, shift.change.margin
    low, high = as_change(centre - margin), as_change(centre + margin)
    row = DiffRow(
        name=name,
        verdict=Verdict.OK if -threshold <= low and high <= threshold else Verdict.INCONCLUSIVE,
        change=as_change(centre),
        blind=high >= max(GROSS_SLOWDOWN, threshold),
        metric=metric.name,
        old=subject.old.value,
        new=subject.new.value,
        low=low,
        high=high,
        margin=as_change(margin),
        raw_change=as_change(shift.raw),
        p_value=shift.p_value,
        threshold=threshold,
        processes=shift.processes,
    )
    return despite_scatter(row, [excess - math.log1p(threshold) for excess in shift.excesses])


def _called(row: DiffRow) -> DiffRow:
    """A significant change counts if it is also large enough to matter."""
    change, threshold = row.change or 0.0, row.threshold or 0.0
    if abs(change) <= threshold or row.verdict is Verdict.REGRESSED or (row.doubt and change < 0):
        return row
    return replace(row, verdict=Verdict.REGRESSED if change > 0 else Verdict.IMPROVED, blind=False)
