"""Trends as a report: events first, then drift."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from hipgauge import fingerprint, units
from hipgauge.errors import ExitCode
from hipgauge.history import Entry
from hipgauge.render.report import Block, Case, Cell, Command, Paragraph, Report, Table, Tone
from hipgauge.reports.cases import row_case
from hipgauge.stats.constants import MIN_RUNS
from hipgauge.trend.findings import ChangeStatus, Event, LevelChange, Trend
from hipgauge.trend.timeline import Differences, context_changes, tag_changes
from hipgauge.verdict import Conclusion, Row, Verdict

TONES = {ChangeStatus.OPEN: Tone.BAD, ChangeStatus.IMPROVED: Tone.GOOD, ChangeStatus.UNCONFIRMED: Tone.UNSURE}

_BRIEF = 15
_COLUMNS = ("Benchmark", "Change", "95% interval", "From", "Status")


def report_on(trends: Sequence[Trend], db: Path, warnings: Sequence[str], *, check: bool) -> Report:
    steps = [_document(trend, step) for trend in trends for step in trend.steps]
    drifts = [_document(trend, drift) for trend in trends for drift in trend.drifts]
    suspects = [_document(trend, suspect) for trend in trends for suspect in trend.suspects]
    conclusion = Conclusion.of(bool(open_slowdowns(trends)), ())
    return Report(
        f"hipgauge trend: {db.name}",
        _headline(trends),
        [block for trend in trends for block in _blocks(trend, db)],
        [*warnings, *(warning for trend in trends for warning in _warnings(trend))],
        data={
            "verdict": conclusion.word,
            "changes": [step for step in steps if step["status"] != ChangeStatus.MACHINE],
            "drifts": [drift for drift in drifts if drift["status"] != ChangeStatus.MACHINE],
            "machine_changes": [one for one in (*steps, *drifts) if one["status"] == ChangeStatus.MACHINE],
            "unconfirmed": suspects,
            "events": [_event_document(event) for trend in trends for event in trend.events],
            "devices": [{"device": t.latest.device, "runs": len(t.timeline.entries)} for t in trends],
        },
        records=[_record(document) for document in (*steps, *drifts, *suspects)],
        cases=[case for trend in trends for case in _cases(trend)],
        exit_code=conclusion.exit_code if check else ExitCode.PASS,
        notices=[notice for trend in trends for notice in fingerprint.notices(trend.latest.context)][:1],
    )


def open_slowdowns(trends: Sequence[Trend]) -> list[LevelChange]:
    return [
        one for trend in trends for one in (*trend.steps, *trend.drifts) if one.status is ChangeStatus.OPEN
    ]


def describe(changes: Differences) -> str:
    return "; ".join(f"{key} {old} → {new}" for key, (old, new) in changes.items())


def _young(trend: Trend) -> bool:
    return len(trend.timeline.entries) < 2 * MIN_RUNS


def _headline(trends: Sequence[Trend]) -> str:
    runs = units.count(sum(len(trend.timeline.entries) for trend in trends), "run")
    if all(map(_young, trends)):
        return f"Too early to tell: {runs} so far."
    steps = sum(step.status is not ChangeStatus.MACHINE for trend in trends for step in trend.steps)
    drifts = sum(drift.status is not ChangeStatus.MACHINE for trend in trends for drift in trend.drifts)
    if not steps and not drifts:
        return f"No confirmed step or drift in {runs}."
    found = " and ".join(units.count(n, noun) for n, noun in ((steps, "step"), (drifts, "drift")) if n)
    slower = len(open_slowdowns(trends))
    return f"{units.count(slower, 'open slowdown') if slower else 'No open slowdown'}: {found} in {runs}."


def _blocks(trend: Trend, db: Path) -> Iterator[Block]:
    entries = trend.timeline.entries
    yield Paragraph(
        f"{fingerprint.device_of(trend.latest.context)}: {units.count(len(trend.tracks), 'benchmark')} in "
        f"{units.count(len(entries), 'run')}, from {entries[0].date} to {trend.latest.date}."
    )
    for event in trend.events:
        pair = event.previous, event.first
        changed = describe(context_changes(*pair) | tag_changes(*pair))
        title = f"Steps at {_named(event.first)}, with {changed or 'no change of fingerprint or tags'}"
        yield Table(title, _COLUMNS, [_row(step) for step in event.steps], _BRIEF)
    if trend.drifts:
        rows = [[*_row(drift), Cell(_span(entries, drift))] for drift in trend.drifts]
        yield Table("Slow drift", (*_COLUMNS, "Over"), rows, _BRIEF)
    if trend.suspects:
        first = entries[trend.suspects[0].first]
        changed = describe(context_changes(entries[trend.suspects[0].previous], first))
        title = f"Signs of a step at {_named(first)}, with {changed}: more runs, or ab, will tell"
        yield Table(title, _COLUMNS, [_row(suspect) for suspect in trend.suspects], _BRIEF)
    if slower := open_slowdowns([trend]):
        run = str(entries[max(finding.last for finding in slower)].id)
        argv = ["hipgauge", "history", "accept", run, "--db", str(db), "--reason", "WHY"]
        yield Command("To accept these slowdowns", argv)


def _named(entry: Entry) -> str:
    return f"run {entry.id} ({entry.date})"


def _span(entries: Sequence[Entry], drift: LevelChange) -> str:
    return f"{drift.last - drift.first + 1} runs from {_named(entries[drift.first])}"


def _amount(finding: LevelChange) -> str:
    return finding.key.metric.spell_change(finding.change, finding.before, finding.after)


def _row(finding: LevelChange) -> list[Cell]:
    tone = TONES.get(finding.status, Tone.PLAIN)
    return [
        Cell(str(finding.key)),
        Cell(_amount(finding), finding.change, tone),
        Cell(" to ".join(map(units.percent, finding.interval)), finding.interval[0]),
        Cell(finding.key.metric.spell(finding.before), finding.before),
        Cell(f"{finding.status}: {finding.reason}" if finding.reason else finding.status, tone=tone),
    ]


def _warnings(trend: Trend) -> Iterator[str]:
    device, runs = trend.latest.device, len(trend.timeline.entries)
    if runs < 2 * MIN_RUNS:
        yield f"{device} has {units.count(runs, 'run')}: a step needs {MIN_RUNS} on either side"
    elif not any(track.describes_machine for track in trend.tracks):
        yield f"{device} has no controls, so its figures are not adjusted for the state of the machine"
    if revised := [track.key for track in trend.tracks if track.fit.series.breaks]:
        yield (
            f"{device}: the method of {units.count(len(revised), 'benchmark')} was revised, such as "
            f"{revised[0]}. A jump at a revision is not counted as a step"
        )
    if gone := [t.key for t in trend.tracks if np.isnan(t.fit.series.values[-MIN_RUNS:]).all()]:
        yield (
            f"{device}: the last {MIN_RUNS} runs have no figure for {units.count(len(gone), 'benchmark')}, "
            f"such as {gone[0]}"
        )


def _document(trend: Trend, finding: LevelChange) -> dict[str, object]:
    entries = trend.timeline.entries
    previous, first, last = entries[finding.previous], entries[finding.first], entries[finding.last]
    return {
        "name": finding.key.name,
        "metric": finding.key.metric.name,
        "kind": "step" if first is last else "drift",
        "last_run": last.date,
        "change": finding.change,
        "low": finding.interval[0],
        "high": finding.interval[1],
        "before_ns": finding.before,
        "after_ns": finding.after,
        "status": finding.status,
        "reason": finding.reason,
    } | _when(previous, first, last)


def _event_document(event: Event) -> dict[str, object]:
    names = sorted({step.key.name for step in event.steps})
    return _when(event.previous, event.first, event.first) | {"benchmarks": names}


def _when(previous: Entry, first: Entry, last: Entry) -> dict[str, object]:
    changes = {"context_changes": context_changes(previous, last), "tag_changes": tag_changes(previous, last)}
    return {"device": first.device, "first_run": first.date, "first_run_id": first.id, **changes}


def _record(document: dict[str, object]) -> dict[str, object]:
    return {key: describe(value) if isinstance(value, dict) else value for key, value in document.items()}


def _cases(trend: Trend) -> Iterator[Case]:
    slower = {finding.key: finding for finding in reversed(open_slowdowns([trend]))}
    for track in trend.tracks:
        name = f"{track.key} on {trend.latest.device}"
        if finding := slower.get(track.key):
            since = _named(trend.timeline.entries[finding.first])
            yield row_case(Row(name=name, verdict=Verdict.REGRESSED), f"{_amount(finding)} since {since}")
        elif not track.describes_machine:
            verdict, note = (Verdict.NEW, "too early to tell") if _young(trend) else (Verdict.OK, "")
            yield row_case(Row(name=name, verdict=verdict, note=note))
