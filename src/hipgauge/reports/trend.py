"""Trends as a report: what is open first, then every event, then drift."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from hipgauge import fingerprint, units
from hipgauge.errors import ExitCode
from hipgauge.history import Entry
from hipgauge.judge.decide import worst_of
from hipgauge.metric import RUNTIME_INSTRUCTIONS, as_change
from hipgauge.reasons import Cause
from hipgauge.render.report import WORD_TONES, Block, Cell, Command, Details, Paragraph, Report, Table, Tone
from hipgauge.reports import benchmarks, tables, why
from hipgauge.reports.differences import describe
from hipgauge.reports.findings import finding_documents, flame_graphs
from hipgauge.reports.history import origin_of
from hipgauge.reports.node import place_of
from hipgauge.reports.sentences import sentence, sentences
from hipgauge.reports.trend_findings import HistoryCommands, Onset, onset_blocks, onsets, run_name, what_came
from hipgauge.stats.constants import MIN_RUNS
from hipgauge.trend.findings import ChangeStatus, Event, LevelChange, Trend
from hipgauge.trend.results import Standing
from hipgauge.trend.timeline import context_changes, tag_changes
from hipgauge.verdict import Verdict

TONES = {ChangeStatus.OPEN: Tone.BAD, ChangeStatus.IMPROVED: Tone.GOOD, ChangeStatus.UNCONFIRMED: Tone.UNSURE}

_BRIEF, _MOST_TOLD = 15, 5
_COLUMNS = ("Benchmark", "Change", "95% interval", "From", "Status")
_CLOSED_BY_ACCEPTING = (
    Cause.MISSING,
    Cause.SKIPPED,
    Cause.REVISED,
    Cause.COUNT_LOST,
    Cause.METRIC_LOST,
    Cause.BEHIND_SIBLINGS,
)


def report_on(standings: Sequence[Standing], commands: HistoryCommands, *, check: bool) -> Report:
    db = commands.db
    trends, conclusion = [one.trend for one in standings], worst_of([one.conclusion for one in standings])
    steps = [_document(trend, step) for trend in trends for step in trend.steps]
    drifts = [_document(trend, drift) for trend in trends for drift in trend.drifts]
    suspects = [_document(trend, suspect) for trend in trends for suspect in trend.suspects]
    found = [onsets(trend) for trend in trends]
    doubts = [
        f"{one.trend.timeline.name}: {sentence(doubt)}"
        for one in standings
        for doubt in one.conclusion.doubts
    ]
    is_stale = any(doubt.cause is Cause.STALE for doubt in conclusion.doubts)
    results = [(one.trend.timeline.name, r) for one in standings for r in benchmarks.worst_first(one.results)]
    breaches = [
        f"{result.name} on {name}: {sentence(reason)}"
        for name, result in results
        if result.verdict is Verdict.REGRESSED
        for reason in result.own_reasons
        if reason.is_red
    ]
    places = {entry.id: entry for trend in trends for entry in trend.timeline.entries}
    return Report(
        f"hipgauge trend: {db.name}",
        _headline(trends, [onset for own in found for onset in own], breaches, doubts),
        [
            *(
                block
                for one, own in zip(standings, found, strict=True)
                for block in _lead(one, own, commands)
            ),
            *map(Paragraph, breaches[0 if any(found) else 1 : _BRIEF]),
            Details(),
            *flame_graphs(group for own in found for onset in own for group in onset.groups),
            *(table for trend in trends for table in _tables(trend)),
        ],
        [*sentences(conclusion.remarks), *(warning for one in standings for warning in _warnings(one))],
        data={
            "verdict": conclusion.word,
            "doubts": doubts,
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
            "devices": [
                {"device": t.latest.device, "timeline": t.timeline.name, "runs": len(t.timeline.entries)}
                for t in trends
            ],
            "benchmarks": [benchmarks.document(result) | {"timeline": name} for name, result in results],
        },
        records=[_record(document, places) for document in (*steps, *drifts, *suspects)],
        cases=[benchmarks.case(one, name=f"{one.name} on {name}") for name, one in results if not one.control]
        + benchmarks.doubt_cases(doubts),
        exit_code=conclusion.exit_code if check else ExitCode.CANNOT_VOUCH if is_stale else ExitCode.PASS,
        notices=[notice for trend in trends for notice in fingerprint.notices(trend.latest.context)],
        headline_tone=WORD_TONES[conclusion.word],
        origins=[origin_of(db, trend.timeline.entries) for trend in trends],
    )


def _headline(
    trends: Sequence[Trend], found: Sequence[Onset], breaches: Sequence[str], doubts: Sequence[str]
) -> str:
    runs = units.count(sum(len(trend.timeline.entries) for trend in trends), "run")
    changes = [one for t in trends for one in (*t.steps, *t.drifts) if one.status is not ChangeStatus.MACHINE]
    if found:
        names = units.count(len({one.key.name for onset in found for one in onset.changes}), "benchmark")
        return f"REGRESSION: {units.count(len(found), 'open slowdown')}, in {names}, over {runs}."
    if breaches:
        return f"REGRESSION: {breaches[0]}."
    if doubts:
        return f"INCOMPLETE: {doubts[0]}."
    if not changes:
        return f"PASS: no confirmed step or drift in {runs}."
    statuses = ", ".join(f"{count} {status}" for status, count in Counter(c.status for c in changes).items())
    return f"PASS: no open slowdown in {runs} (earlier changes: {statuses})."


def _lead(standing: Standing, found: Sequence[Onset], commands: HistoryCommands) -> Iterator[Block]:
    trend, results = (
        standing.trend,
        [result for result in standing.results if result.changes and not result.control],
    )
    entries, timed, counted = (
        trend.timeline.entries,
        sum(bool(r.main) for r in results),
        sum(bool(r.work) for r in results),
    )
    evidence = f"time for {timed} and work for {counted}" if counted else "time alone"
    place = trend.timeline.name.removeprefix(trend.latest.device)
    yield Paragraph(
        f"{fingerprint.device_of(trend.latest.context)}{place}: {units.count(len(results), 'benchmark')} in "
        f"{units.count(len(entries), 'run')}, from {entries[0].date[:10]} to {trend.latest.date[:10]}. "
        f"The evidence is {evidence}."
    )
    yield from doubt_blocks(standing, commands)
    for onset in found[:_MOST_TOLD]:
        yield from onset_blocks(trend, onset)
        yield commands.to_accept(trend, onset)
    if earlier := [run_name(onset.first) for onset in found[_MOST_TOLD:]]:
        yield Paragraph(f"More slowdowns are open since {units.listed(earlier)}: see the tables.")


def _tables(trend: Trend) -> Iterator[Table]:
    entries = trend.timeline.entries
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


def doubt_blocks(standing: Standing, commands: HistoryCommands) -> Iterator[Block]:
    latest, doubts = standing.trend.latest, standing.conclusion.doubts
    yield from (Paragraph(f"No verdict on run {latest.id}: {doubt}.") for doubt in sentences(doubts))
    for doubt in (doubt for doubt in doubts if doubt.cause in _CLOSED_BY_ACCEPTING):
        command = commands.accept(latest, "--only", doubt.facts["benchmarks"][0])
        yield Command("If that benchmark is meant to be gone, or changed", command)


def _span(entries: Sequence[Entry], drift: LevelChange) -> str:
    return f"{drift.last - drift.first + 1} runs from {run_name(entries[drift.first])}"


def _row(finding: LevelChange) -> list[Cell]:
    change, tone = finding.change, TONES.get(finding.status, Tone.PLAIN)
    status = "the machine changed" if finding.status is ChangeStatus.MACHINE else finding.status
    reason = finding.reason or (sentence(change.reason) if change.reason else "")
    return [
        Cell(str(finding.key)),
        Cell(why.amount(change), change.fraction, tone),
        Cell("" if change.metric.offset else tables.noise(change), change.size),
        Cell(change.metric.spell(change.old), change.old),
        Cell(f"{status}: {reason}" if reason else status, tone=tone),
    ]


def _warnings(standing: Standing) -> Iterator[str]:
    trend, device = standing.trend, standing.trend.timeline.name
    if any(t.key.metric.follows_host for t in trend.tracks) and not any(
        t.describes_machine for t in trend.tracks
    ):
        yield f"{device} has no controls, so its times are not adjusted for the state of the machine"
    if revised := sorted({track.key.name for track in trend.tracks if track.fit.series.breaks}):
        yield (
            f"{device}: the method of {units.count(len(revised), 'benchmark')} was revised, such as "
            f"{revised[0]}. A jump at a revision is not counted as a step"
        )
    told = {result.name for result in standing.results if result.obstacle}
    gone = [
        t.key
        for t in trend.tracks
        if np.isnan(t.fit.series.values[-MIN_RUNS:]).all() and t.key.name not in told
    ]
    if gone:
        lacking = units.count(len({key.name for key in gone}), "benchmark")
        yield f"{device}: the last {MIN_RUNS} runs have no measurement of {lacking}, such as {gone[0]}"
    if others := trend.timeline.host_kinds.shape[1]:
        yield (
            f"{device} ran on {others + 1} kinds of host, and each keeps a level of its own. A change "
            "that came just as one kind replaced the others cannot be told from the hosts' own difference"
        )
    if any(track.key.metric == RUNTIME_INSTRUCTIONS for track in trend.tracks):
        yield f"{device}: libc, compiler or processor changed, so work is judged by runtime_instructions"


def _document(trend: Trend, finding: LevelChange) -> dict[str, object]:
    entries = trend.timeline.entries
    previous, first, last = entries[finding.previous], entries[finding.first], entries[finding.last]
    change, result = finding.change, finding.result
    is_time = change.metric.unit == "ns" and not change.metric.relative
    return {
        "name": finding.key.name,
        "metric": change.metric.name,
        "kind": "step" if first is last else "drift",
        "last_run": last.date,
        "change": change.fraction,
        "low": as_change(finding.size.interval[0]),
        "high": as_change(finding.size.interval[1]),
        "before": change.old,
        "after": change.new,
        "before_ns": change.old if is_time else None,
        "after_ns": change.new if is_time else None,
        "status": finding.status,
        "reason": finding.reason,
        "why": "; ".join(why.reasons_for(result)),
        **_when(previous, first, last, [finding.key.name]),
        **benchmarks.work_document(result),
        "metrics": {one.metric.name: benchmarks.metric_document(one, result) for one in result.changes},
    }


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
    flat = {key: value for key, value in document.items() if key not in ("work", "metrics")}
    flat |= place_of(entries[document["first_run_id"]].context) | {"date": document["first_run"]}
    return {key: describe(value) if isinstance(value, dict) else value for key, value in flat.items()}
