"""A trend's changes in words: when they came, with what, and which benchmarks moved together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hipgauge import units
from hipgauge.history import Entry
from hipgauge.render.report import Block, Paragraph
from hipgauge.reports.differences import describe, in_words
from hipgauge.reports.findings import Group, finding_blocks, groups
from hipgauge.reports.why import amount
from hipgauge.trend.findings import LevelChange, Trend
from hipgauge.trend.timeline import context_changes, tag_changes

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
        Onset(trend.timeline.entries[min(one.first for one in changes)], changes, groups_of(changes))
        for _, changes in sorted(by_run.items(), reverse=True)
    ]


def groups_of(changes: Iterable[LevelChange]) -> list[Group]:
    """Of changes that came together. Each one's result holds the others of its benchmark."""
    return groups({one.key.name: one.result for one in changes}.values())


def onset_blocks(trend: Trend, onset: Onset) -> Iterator[Block]:
    lead = "Since" if onset.is_step else "Slowly, since"
    yield Paragraph(f"{lead} {run_name(onset.first)}, with {what_came(trend, onset.changes)}:")
    yield from finding_blocks(onset.groups)


def what_came(trend: Trend, changes: Sequence[LevelChange]) -> str:
    entries = trend.timeline.entries
    old, new = entries[min(one.previous for one in changes)], entries[max(one.last for one in changes)]
    found = in_words(context_changes(old, new, [one.key.name for one in changes]), old.context, new.context)
    said = [
        describe({key: (_short(a), _short(b))}) for key, (a, b) in (found | tag_changes(old, new)).items()
    ]
    return units.listed(said, _MOST_DIFFERENCES) or "no change of set-up or tags"


def _short(value: str) -> str:
    """A commit's message can be a field. JSON has all of it."""
    return value if len(value) <= _LONGEST_VALUE else f"{value[: _LONGEST_VALUE - 3]}..."


def run_name(entry: Entry) -> str:
    return f"run {entry.id} ({entry.date[:10]})"


def accepted_lines(
    numbers: Sequence[int],
    patterns: Sequence[str],
    closed: Sequence[tuple[Trend, Sequence[LevelChange]]],
    *,
    event: bool,
) -> Iterator[str]:
    scope = (f" for {', '.join(patterns)}" if patterns else "") + (
        ", and only the steps that began there" if event else ""
    )
    yield from (f"run {number}: accepted{scope}" for number in numbers)
    for trend, changes in closed:
        for one in changes:
            yield f"  {one.key}: {amount(one.change)} since {run_name(trend.timeline.entries[one.first])}"
    if not any(changes for _, changes in closed):
        yield "That closes no slowdown that trend has found so far."
    if remaining := [str(one.key) for trend, _ in closed for one in trend.open_slowdowns]:
        yield f"Still open: {units.listed(list(dict.fromkeys(remaining)))}."
