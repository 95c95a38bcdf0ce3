"""The verdict on each benchmark of two runs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hipgauge.compare.comparison import THRESHOLD, DiffRow, Options
from hipgauge.compare.evidence import Paired, Unpaired
from hipgauge.compare.subject import Subject, as_change
from hipgauge.model import Run, Status
from hipgauge.stats.discoveries import discoveries
from hipgauge.verdict import GROSS_SLOWDOWN, Verdict, why_not_comparable


def judge_rows(names: Sequence[str], evidence: Paired | Unpaired, options: Options) -> list[DiffRow]:
    rows = [row for name in names for row in _examine(name, evidence, options)]
    p_values = [row.p_value for row in rows if row.p_value is not None]
    significant = iter(discoveries(p_values, options.false_discoveries))
    judged: dict[str, DiffRow] = {}
    for row in rows:
        if row.p_value is not None and next(significant):
            row = _called(row)
        # A benchmark's tail takes its row only when it alone regressed.
        first = judged.setdefault(row.name, row)
        if row.verdict is Verdict.REGRESSED and first.verdict is not Verdict.REGRESSED:
            judged[row.name] = replace(row, note=f"in {row.metric}")
    return list(judged.values())


def _examine(name: str, evidence: Paired | Unpaired, options: Options) -> Iterator[DiffRow]:
    old, new = evidence.old, evidence.new
    if obstacle := _obstacle(name, old, new):
        yield obstacle
        return
    subject = options.subject(name, old, new)
    yield _estimated(subject, evidence, options) or _without_figure(subject, old, new)
    # A tail varies between runs by far more than is allowed for, so only pairs can judge it.
    gates_tail = options.paired and new.worst(name).gate_p99 and subject.metric == "p50"
    if gates_tail and (tail := _estimated(Subject(name, "p99"), evidence, options)):
        yield tail


def _obstacle(name: str, old: Run, new: Run) -> DiffRow | None:
    before = old.worst(name) if name in old.benchmarks else None
    if before and before.status is Status.ERROR:
        return DiffRow(name=name, verdict=Verdict.ERROR, note=f"in {old.path.name}: {before.message}")
    revision = before.revision if before and before.status is Status.OK else None
    if why := why_not_comparable(new, name, revision):
        verdict, note = why
        note = note.replace("learn it again", "measure both sides with one version")
        return DiffRow(name=name, verdict=verdict, note=note, expected=revision is not None)
    return None


def _without_figure(subject: Subject, old: Run, new: Run) -> DiffRow:
    before, after = (run.repetitions(subject.name, subject.metric) for run in (old, new))
    row = DiffRow(name=subject.name, verdict=Verdict.ERROR, metric=subject.metric)
    if not before:
        verdict = Verdict.NEW if after else Verdict.SKIPPED
        return replace(row, verdict=verdict, note=f"no {subject.metric} to compare with", expected=False)
    if not after:
        return replace(row, verdict=Verdict.MISSING, note=f"it no longer has {subject.metric}")
    if not any(value for repetitions in (*before, *after) for value in repetitions):
        return replace(row, verdict=Verdict.OK, change=0.0, old=0.0, new=0.0)
    return replace(row, note=f"no {subject.metric} above zero on both sides, so there is no ratio")


def _estimated(subject: Subject, evidence: Paired | Unpaired, options: Options) -> DiffRow | None:
    """The row as it stands until its change proves significant."""
    if (finding := evidence.finding(subject)) is None:
        return None
    old = subject.figure(evidence.old)
    settings = options.policy.settings(subject.name)
    threshold = settings.tolerated(old or 0.0, flag=options.threshold, default=THRESHOLD)
    centre, margin = finding.change.value, finding.change.margin
    low, high = as_change(centre - margin), as_change(centre + margin)
    return DiffRow(
        name=subject.name,
        verdict=Verdict.OK if -threshold <= low and high <= threshold else Verdict.INCONCLUSIVE,
        change=as_change(centre),
        blind=high >= max(GROSS_SLOWDOWN, threshold),
        metric=subject.metric,
        old=old,
        new=subject.figure(evidence.new),
        low=low,
        high=high,
        margin=as_change(margin),
        raw_change=as_change(finding.raw),
        p_value=finding.p_value,
        threshold=threshold,
        processes=finding.processes,
    )


def _called(row: DiffRow) -> DiffRow:
    """A significant change counts if it is also large enough to matter."""
    change, threshold = row.change or 0.0, row.threshold or 0.0
    if abs(change) <= threshold:
        return row
    return replace(row, verdict=Verdict.REGRESSED if change > 0 else Verdict.IMPROVED, blind=False)
