"""A trend's open slowdowns in words: when they came, with what, and which benchmarks moved together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from hipgauge import units
from hipgauge.history import Entry
from hipgauge.metric import TAIL
from hipgauge.render.report import Paragraph
from hipgauge.reports.differences import describe, in_words
from hipgauge.reports.findings import Group, finding_blocks, groups
from hipgauge.trend.findings import LevelChange, Trend
from hipgauge.trend.timeline import context_changes, tag_changes
from hipgauge.verdict import Row, Verdict, WorkChange

_MOST_DIFFERENCES, _LONGEST_VALUE = 6, 60


class Onset(NamedTuple):
    """The open steps of one run, or else all open drift."""

    first: Entry
    changes: Sequence[LevelChange]
    groups: Sequence[Group]

    @property
    def is_step(self) -> bool:
        return self.changes[0].is_step


def onsets(trend: Trend) -> list[Onset]:
    """Newest first, and drift last."""
    by_run = defaultdict(list)
    for one in trend.open_slowdowns:
        by_run[one.first if one.is_step else -1].append(one)
    return [
        Onset(trend.timeline.entries[min(one.first for one in changes)], changes, groups(_rows(changes)))
        for _, changes in sorted(by_run.items(), reverse=True)
    ]


def onset_blocks(trend: Trend, onset: Onset) -> Iterator[Paragraph]:
    lead = "Since" if onset.is_step else "Slowly, since"
    yield Paragraph(f"{lead} {run_name(onset.first)}, with {what_came(trend, onset.changes)}:")
    spelled = {
        one.key.name: f"{amount(one)} {one.key.metric.name}"
        for one in onset.changes
        if not one.key.metric.is_work and not one.key.metric.only_disturbed_upward
    }
    yield from finding_blocks(onset.groups, spelled)


def what_came(trend: Trend, changes: Sequence[LevelChange]) -> str:
    entries = trend.timeline.entries
    old, new = entries[min(one.previous for one in changes)], entries[max(one.last for one in changes)]
    found = in_words(context_changes(old, new, [one.key.name for one in changes]), old.context, new.context)
    said = [
        describe({key: (_short(a), _short(b))}) for key, (a, b) in (found | tag_changes(old, new)).items()
    ]
    return units.listed(said, _MOST_DIFFERENCES) or "no change of set-up or tags"


def _short(value: str) -> str:
    """A commit's message can be a field. JSON has it whole."""
    return value if len(value) <= _LONGEST_VALUE else f"{value[: _LONGEST_VALUE - 3]}..."


def run_name(entry: Entry) -> str:
    return f"run {entry.id} ({entry.date[:10]})"


def amount(finding: LevelChange) -> str:
    return finding.key.metric.spell_change(finding.change, finding.before, finding.after)


def accepted_lines(
    numbers: Sequence[int],
    patterns: Sequence[str],
    closed: Sequence[tuple[Trend, Sequence[LevelChange]]],
    *,
    event: bool,
) -> Iterator[str]:
    rows = f" for {', '.join(patterns)}" if patterns else ""
    yield from (f"run {n}: accepted{rows}{', and only the steps that began there' * event}" for n in numbers)
    for trend, changes in closed:
        for one in changes:
            yield f"  {one.key}: {amount(one)} since {run_name(trend.timeline.entries[one.first])}"
    if not any(changes for _, changes in closed):
        yield "That closes no slowdown that trend has found so far."
    if remaining := [str(one.key) for trend, _ in closed for one in trend.open_slowdowns]:
        yield f"Still open: {units.listed(list(dict.fromkeys(remaining)))}."


def _rows(changes: Sequence[LevelChange]) -> Iterator[Row]:
    """One for each benchmark, with its time and its work together."""
    by_name = defaultdict(list)
    for one in sorted(changes, key=lambda one: one.key.metric == TAIL):
        by_name[one.key.name].append(one)
    for name, own in by_name.items():
        timed, counted = (next((c for c in own if c.key.metric.is_work == w), None) for w in (False, True))
        work = (counted or own[0]).work
        if counted and work:
            work = replace(work, verdict=Verdict.REGRESSED)
        elif counted:
            work = WorkChange(
                Verdict.REGRESSED, counted.key.metric.name, counted.before, counted.after, counted.change
            )
        yield Row(name=name, verdict=Verdict.REGRESSED, change=timed.change if timed else None, work=work)
