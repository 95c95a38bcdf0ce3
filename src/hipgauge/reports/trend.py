"""Trends as a report: what is open first, then every event, then drift."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hipgauge import fingerprint, units
from hipgauge.history import Entry
from hipgauge.metric import RUNTIME_INSTRUCTIONS
from hipgauge.render.report import WORD_TONES, Block, Case, Cell, Command, Paragraph, Report, Table, Tone
from hipgauge.reports.cases import doubt_cases, row_case
from hipgauge.reports.differences import describe
from hipgauge.reports.findings import finding_documents
from hipgauge.reports.history import origin_of
from hipgauge.reports.node import place_of
from hipgauge.reports.trend_alerts import staleness
from hipgauge.reports.trend_findings import Onset, amount, onset_blocks, onsets, run_name, what_came
from hipgauge.reports.why import why, with_work_document
from hipgauge.stats.constants import MIN_RUNS
from hipgauge.trend.findings import ChangeStatus, Event, LevelChange, Trend
from hipgauge.trend.gaps import GapCause
from hipgauge.trend.timeline import context_changes, tag_changes
from hipgauge.verdict import Conclusion, Row, Verdict

TONES = {ChangeStatus.OPEN: Tone.BAD, ChangeStatus.IMPROVED: Tone.GOOD, ChangeStatus.UNCONFIRMED: Tone.UNSURE}

_BRIEF, _MOST_TOLD = 15, 5
_COLUMNS = ("Benchmark", "Change", "95% interval", "From", "Status")
_GAPS = {
    GapCause.NOT_WHOLE: "is not whole",
    GapCause.FAILED: "failed in {count}, such as {name}",
    GapCause.NO_FIGURE: "has no figure for {count} that had one, such as {name}",
    GapCause.NO_COUNT: "did not count {count} that earlier runs did, such as {name}",
    GapCause.NO_METRIC: "lacks a judged metric in {count}, such as {name}",
    GapCause.NOTHING_JUDGED: "has no benchmark to judge, other than controls and waived ones",
}
_STATUSES = {ChangeStatus.OFFSET: "offset by a gain in time", ChangeStatus.MACHINE: "the machine changed"}


def report_on(
    trends: Sequence[Trend], db: Path, warnings: Sequence[str], *, check: bool, max_age: float | None = None
) -> Report:
    steps = [_document(trend, step) for trend in trends for step in trend.steps]
    drifts = [_document(trend, drift) for trend in trends for drift in trend.drifts]
    suspects = [_document(trend, suspect) for trend in trends for suspect in trend.suspects]
    found = [onsets(trend) for trend in trends]
    stale = [text for trend in trends if max_age is not None and (text := staleness(trend.latest, max_age))]
    conclusion = Conclusion.of(any(found), [*stale, *(doubt for trend in trends for doubt in _doubts(trend))])
    places = {entry.id: entry for trend in trends for entry in trend.timeline.entries}
    return Report(
        f"hipgauge trend: {db.name}",
        _headline(trends, [onset for own in found for onset in own], conclusion.doubts),
        [block for trend, own in zip(trends, found, strict=True) for block in _blocks(trend, own, db)],
        [*warnings, *(warning for trend in trends for warning in _warnings(trend))],
        data={
            "verdict": conclusion.word,
            "doubts": conclusion.doubts,
            "findings": [
                {"device": onset.first.device, "first_run_id": onset.first.id, **document}
                for own in found
                for onset in own
                for document in finding_documents(onset.groups)
            ],
            "changes": [step for step in steps if step["status"] != ChangeStatus.MACHINE],
            "drifts": [drift for drift in drifts if drift["status"] != ChangeStatus.MACHINE],
            "machine_changes": [one for one in (*steps, *drifts) if one["status"] == ChangeStatus.MACHINE],
            "unconfirmed": suspects,
            "events": [_event_document(event) for trend in trends for event in trend.events],
            "devices": [{"device": t.latest.device, "runs": len(t.timeline.entries)} for t in trends],
        },
        records=[_record(document, places) for document in (*steps, *drifts, *suspects)],
        cases=[case for trend in trends for case in _cases(trend)] + doubt_cases(conclusion.doubts),
        exit_code=conclusion.exit_code if check else Conclusion.of(False, stale).exit_code,
        notices=[notice for trend in trends for notice in fingerprint.notices(trend.latest.context)],
        headline_tone=WORD_TONES[conclusion.word],
        origins=[origin_of(db, trend.timeline.entries) for trend in trends],
    )


def _doubts(trend: Trend) -> Iterator[str]:
    for cause, names, detail in trend.gaps:
        text = _GAPS[cause].format(count=units.count(len(names), "benchmark"), name=next(iter(names), ""))
        yield (
            f"the latest run of {trend.latest.device} (run {trend.latest.id}) {text}"
            + f": {detail}" * bool(detail)
        )


def _young(trend: Trend) -> bool:
    return len(trend.timeline.entries) < 2 * MIN_RUNS


def _headline(trends: Sequence[Trend], found: Sequence[Onset], doubts: Sequence[str]) -> str:
    runs = units.count(sum(len(trend.timeline.entries) for trend in trends), "run")
    changes = [one for t in trends for one in (*t.steps, *t.drifts) if one.status is not ChangeStatus.MACHINE]
    if found:
        slowdowns = units.count(sum(len(onset.groups) for onset in found), "open slowdown")
        rows = units.count(len({one.key.name for onset in found for one in onset.changes}), "benchmark")
        return f"{slowdowns} in {rows}, over {runs}." + f" Also: {'; '.join(doubts)}." * bool(doubts)
    if doubts:
        return f"Cannot vouch for the trend: {'; '.join(doubts)}."
    if all(map(_young, trends)):
        return f"Too early to tell: {runs} so far."
    if not changes:
        return f"No confirmed step or drift in {runs}."
    statuses = ", ".join(f"{count} {status}" for status, count in Counter(c.status for c in changes).items())
    return f"No open slowdown in {runs}. Earlier changes: {statuses}."


def _blocks(trend: Trend, found: Sequence[Onset], db: Path) -> Iterator[Block]:
    entries, device = trend.timeline.entries, fingerprint.device_of(trend.latest.context)
    timed, counted = ({t.key.name for t in trend.tracks if t.key.metric.is_work == w} for w in (False, True))
    evidence = "time alone" if not counted else f"time for {len(timed)} and work for {len(counted)}"
    yield Paragraph(
        f"{device}: {units.count(len(timed | counted), 'benchmark')} in {units.count(len(entries), 'run')}, "
        f"from {entries[0].date[:10]} to {trend.latest.date[:10]}. The evidence is {evidence}."
    )
    for onset in found[:_MOST_TOLD]:
        yield from onset_blocks(trend, onset)
    if earlier := [run_name(onset.first) for onset in found[_MOST_TOLD:]]:
        yield Paragraph(f"More slowdowns are open since {units.listed(earlier)}: see the tables.")
    for event in trend.events:
        title = f"Steps at {run_name(event.first)}, with {what_came(trend, event.steps)}"
        yield Table(title, _COLUMNS, [_row(step) for step in event.steps], _BRIEF)
    if trend.drifts:
        rows = [[*_row(drift), Cell(_span(entries, drift))] for drift in trend.drifts]
        yield Table("Slow drift", (*_COLUMNS, "Over"), rows, _BRIEF)
    if trend.suspects:
        when = f"{run_name(entries[trend.suspects[0].first])}, with {what_came(trend, trend.suspects)}"
        title = f"Signs of a step at {when}: more runs, or ab, will tell"
        yield Table(title, _COLUMNS, [_row(suspect) for suspect in trend.suspects], _BRIEF)
    yield from _ways_to_accept(trend, found, ["--db", str(db), "--reason", "WHY"])


def _ways_to_accept(trend: Trend, found: Sequence[Onset], flags: Sequence[str]) -> Iterator[Command]:
    accept = ["hipgauge", "history", "accept"]
    if found:
        run = trend.timeline.entries[max(finding.last for finding in trend.open_slowdowns)]
        yield Command("To accept these slowdowns", [*accept, str(run.id), *flags])
    if len(found) > 1 and found[0].is_step:
        yield Command("To accept only the latest", [*accept, str(found[0].first.id), "--event", *flags])
    for gap in trend.gaps:
        if gap.cause is GapCause.NO_FIGURE:
            only = ["--only", gap.names[0]]
            yield Command(
                "If a benchmark is meant to be gone", [*accept, str(trend.latest.id), *only, *flags]
            )


def _span(entries: Sequence[Entry], drift: LevelChange) -> str:
    return f"{drift.last - drift.first + 1} runs from {run_name(entries[drift.first])}"


def _row(finding: LevelChange) -> list[Cell]:
    tone, status = TONES.get(finding.status, Tone.PLAIN), _STATUSES.get(finding.status, finding.status)
    has_ratio = finding.before and finding.after
    return [
        Cell(str(finding.key)),
        Cell(amount(finding), finding.change, tone),
        Cell(" to ".join(map(units.percent, finding.interval)) if has_ratio else "", finding.interval[0]),
        Cell(finding.key.metric.spell(finding.before), finding.before),
        Cell(f"{status}: {finding.reason}" if finding.reason else status, tone=tone),
    ]


def _warnings(trend: Trend) -> Iterator[str]:
    device, runs = trend.latest.device, len(trend.timeline.entries)
    if _young(trend):
        yield f"{device} has {units.count(runs, 'run')}: a step needs {MIN_RUNS} on either side"
    elif any(t.key.metric.follows_host for t in trend.tracks) and not any(
        t.describes_machine for t in trend.tracks
    ):
        yield f"{device} has no controls, so its figures are not adjusted for the state of the machine"
    if revised := [track.key for track in trend.tracks if track.fit.series.breaks]:
        yield (
            f"{device}: the method of {units.count(len(revised), 'benchmark')} was revised, such as "
            f"{revised[0]}. A jump at a revision is not counted as a step"
        )
    told = {name for gap in trend.gaps for name in gap.names}
    gone = [
        t.key
        for t in trend.tracks
        if np.isnan(t.fit.series.values[-MIN_RUNS:]).all() and t.key.name not in told
    ]
    if gone:
        lacking = units.count(len({key.name for key in gone}), "benchmark")
        yield f"{device}: the last {MIN_RUNS} runs have no figure for {lacking}, such as {gone[0]}"
    if others := trend.timeline.host_kinds.shape[1]:
        yield (
            f"{device} ran on {others + 1} kinds of host, and each keeps a level of its own. A change "
            "that came just as one kind replaced the others cannot be told from the hosts' own difference"
        )
    counts = {track.key.metric for track in trend.tracks if track.key.metric.is_work}
    if RUNTIME_INSTRUCTIONS in counts:
        yield f"{device}: libc or the compiler has changed, so work is judged by runtime_instructions"


def _document(trend: Trend, finding: LevelChange) -> dict[str, object]:
    entries = trend.timeline.entries
    previous, first, last = entries[finding.previous], entries[finding.first], entries[finding.last]
    is_time = finding.key.metric.unit == "ns"
    record = {
        "name": finding.key.name,
        "metric": finding.key.metric.name,
        "kind": "step" if first is last else "drift",
        "last_run": last.date,
        "change": finding.change,
        "low": finding.interval[0],
        "high": finding.interval[1],
        "before": finding.before,
        "after": finding.after,
        "before_ns": finding.before if is_time else None,
        "after_ns": finding.after if is_time else None,
        "status": finding.status,
        "reason": finding.reason,
        "why": why([finding.work], time_moved=is_time) if finding.work else "",
    } | _when(previous, first, last, [finding.key.name])
    return with_work_document(record, Row(name=finding.key.name, verdict=Verdict.OK, work=finding.work))


def _event_document(event: Event) -> dict[str, object]:
    names = sorted({step.key.name for step in event.steps})
    return _when(event.previous, event.first, event.first, names) | {"benchmarks": names}


def _when(previous: Entry, first: Entry, last: Entry, names: Sequence[str]) -> dict[str, object]:
    changes = {
        "context_changes": context_changes(previous, last, names),
        "tag_changes": tag_changes(previous, last),
    }
    return {"device": first.device, "first_run": first.date, "first_run_id": first.id, **changes}


def _record(document: dict[str, object], entries: Mapping[Any, Entry]) -> dict[str, object]:
    flat = {key: value for key, value in document.items() if key != "work"}
    flat |= place_of(entries[document["first_run_id"]].context) | {"date": document["first_run"]}
    return {key: describe(value) if isinstance(value, dict) else value for key, value in flat.items()}


def _cases(trend: Trend) -> Iterator[Case]:
    slower = {finding.key: finding for finding in reversed(trend.open_slowdowns)}
    for track in trend.tracks:
        name = f"{track.key} on {trend.latest.device}"
        if finding := slower.get(track.key):
            since = run_name(trend.timeline.entries[finding.first])
            yield row_case(Row(name=name, verdict=Verdict.REGRESSED), f"{amount(finding)} since {since}")
        elif np.isnan(track.fit.series.values[-1]):
            yield row_case(Row(name=name, verdict=Verdict.MISSING, expected=False))
        elif not track.describes_machine:
            verdict, note = (Verdict.NEW, "too early to tell") if _young(trend) else (Verdict.OK, "")
            yield row_case(Row(name=name, verdict=verdict, note=note))
