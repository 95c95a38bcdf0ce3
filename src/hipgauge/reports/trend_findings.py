"""A trend's changes in words: when they came, with what, and which benchmarks moved together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hipgauge import units
from hipgauge.history import Entry
from hipgauge.render.report import Block, Command, Paragraph
from hipgauge.reports.commits import REPOSITORY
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


class HistoryCommands(NamedTuple):
    """The commands that answer what a trend found."""

    db: Path
    limit_flags: Sequence[str] = ()
    """Those that `trend` was given, without which `history accept` might not find the same steps."""

    @property
    def compare(self) -> list[str]:
        return ["hipgauge", "diff", "--db", str(self.db)]

    def accept(self, run: Entry, *scope: str) -> list[str]:
        flags = [*scope, "--db", str(self.db), *self.limit_flags, "--reason", "WHY"]
        return ["hipgauge", "history", "accept", str(run.id), *flags]

    def to_accept(self, trend: Trend, onset: Onset) -> Command:
        """The narrowest command that does."""
        if onset.is_step:
            return Command("To accept it", self.accept(onset.first, "--event"))
        names = sorted({one.key.name for one in onset.changes})
        only = [word for name in names for word in ("--only", name)]
        return Command("To accept it", self.accept(either_side(trend, onset.changes)[1], *only))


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


def either_side(trend: Trend, changes: Sequence[LevelChange]) -> tuple[Entry, Entry]:
    entries = trend.timeline.entries
    return entries[min(one.previous for one in changes)], entries[max(one.last for one in changes)]


def came_with(trend: Trend, changes: Sequence[LevelChange]) -> dict[str, str]:
    """Each field of the set-up, and each tag, that changed with them, in words."""
    old, new = either_side(trend, changes)
    found = in_words(context_changes(old, new, [one.key.name for one in changes]), old.context, new.context)
    found |= {key: pair for key, pair in tag_changes(old, new).items() if key != REPOSITORY}
    return {key: describe({key: (_short(a), _short(b))}) for key, (a, b) in found.items()}


def what_came(trend: Trend, changes: Sequence[LevelChange]) -> str:
    said = list(came_with(trend, changes).values())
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
