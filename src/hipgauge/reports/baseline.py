"""What `baseline` says: what it learned, and what moved against the baseline that it replaced."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median

from hipgauge import fingerprint, units
from hipgauge.baseline.fitting import Expectation, judged_expectations
from hipgauge.baseline.model import Baseline
from hipgauge.metric import as_change
from hipgauge.render.report import Block, Cell, Origin, Paragraph, Report, Table
from hipgauge.reports.differences import in_words
from hipgauge.summary.grid import Key

_NOTABLE_MOVE = 0.02
_NOTABLE_LIMIT_RATIO = 1.5

Expectations = Mapping[str, Sequence[Expectation]]


def baseline_report(new: Baseline, old: Baseline | None, path: Path, warnings: Sequence[str]) -> Report:
    after, before = judged_expectations(new), judged_expectations(old) if old else {}
    records = [
        _record(name, before.get(name), after.get(name)) for name in sorted(after.keys() | before.keys())
    ]
    typical = median(expected[0].limit for expected in after.values())
    limits = f"Noise may move half of the benchmarks by up to {units.percent(typical)}: that is their limit."
    blocks: list[Block] = [Paragraph(f"{limits} {_steady_metrics(after)}".rstrip()), *_found_steps(new, old)]
    if old:
        accepted = new.sources[len(old.sources) :]
        blocks += [
            Paragraph(f"Accepted, because: {source.reason}") for source in accepted[:1] if source.reason
        ]
        blocks.append(_moves(before, after))
    blocks.append(_runs_table(new))
    dates = [source.date[:10] for source in new.sources]
    kind = "provisional baseline" if new.provisional else "baseline"
    return Report(
        title="hipgauge baseline",
        headline=(
            f"Wrote {path}: a {kind} of {units.count(len(after), 'benchmark')} for {new.device}, "
            f"from {units.count(len({source.digest for source in new.sources}), 'run')}."
        ),
        blocks=blocks,
        warnings=[*warnings, *_outliers(new), *_mixed(new), *filter(None, [new.provisional])],
        notices=fingerprint.notices(new.sources[-1].context),
        data={
            "path": str(path),
            "runs": len(new.sources),
            "sources": [source.name for source in new.sources],
            "provisional": bool(new.provisional),
            "benchmarks": records,
        },
        records=records,
        origins=[Origin(str(path), str(new.device), " to ".join(sorted({min(dates), max(dates)})))],
    )


def _record(
    name: str, before: Sequence[Expectation] | None, after: Sequence[Expectation] | None
) -> dict[str, object]:
    old, new = (side[0] if side else None for side in (before, after))
    return {
        "name": name,
        "centre": new and new.centre,
        "band": new and new.limit,
        "old_centre": old and old.centre,
        "old_band": old and old.limit,
        "change": _move(old, new) if old and new else None,
    }


def _move(old: Expectation, new: Expectation) -> float:
    """Nothing, where one is a time and the other a count."""
    same_kind = old.metric.unit == new.metric.unit
    return as_change(new.metric.cost(new.centre) - new.metric.cost(old.centre)) if same_kind else 0.0


def _steady_metrics(expected: Expectations) -> str:
    steady = {
        Key(name, one.metric): one for name, own in expected.items() for one in own if one.metric.is_steady
    }
    if not steady:
        return ""
    said = f"It also holds {', '.join(sorted({key.metric.name for key in steady}))}."
    unsteady = [key for key, one in steady.items() if one.limit > (key.metric.tolerance or 0)]
    widest = [str(key) for key in sorted(unsteady, key=lambda key: -steady[key].limit)]
    return f"{said} These are unsteady, and so have wider limits: {units.listed(widest)}." if widest else said


def _found_steps(new: Baseline, old: Baseline | None) -> Iterator[Paragraph]:
    known = {source.digest for source in old.sources} if old else set()
    for index, source in enumerate(new.sources):
        names = [name for name in new.benchmarks if index == max(new.entries[name].steps, default=None)]
        if names and source.digest not in known:
            yield Paragraph(f"A new level begins with {source.name}, for {units.listed(names)}.")


def _runs_table(baseline: Baseline) -> Table:
    rows = [
        [Cell(source.name), Cell(source.date[:10]), Cell(str(count), count)]
        for source, count in zip(baseline.sources, baseline.levels_set, strict=True)
    ]
    return Table(
        "The runs that it learned from, newest first", ("run", "date", "levels that it sets"), rows[::-1], 12
    )


def _moves(before: Expectations, after: Expectations) -> Block:
    old, new = (
        {str(Key(name, one.metric)): one for name, own in side.items() for one in own}
        for side in (before, after)
    )
    moves = {key: _move(old[key], new[key]) for key in new if key in old}
    rows = [_row(name, before[name][0], None, Cell("dropped")) for name in before if name not in after]
    for key in sorted(moves, key=lambda key: -abs(moves[key])):
        narrower, wider = sorted((old[key].limit, new[key].limit))
        if abs(moves[key]) >= _NOTABLE_MOVE or wider > _NOTABLE_LIMIT_RATIO * narrower:
            rows.append(_row(key, old[key], new[key], Cell(units.percent(moves[key]), moves[key])))
    rows += [_row(name, None, after[name][0], Cell("new")) for name in after if name not in before]
    if not rows:
        return Paragraph(f"No benchmark moves by {_NOTABLE_MOVE:.0%} or more against the old baseline.")
    return Table("What moves", ("benchmark", "was", "now", "move", "old limit", "limit"), rows, brief=25)


def _row(name: str, old: Expectation | None, new: Expectation | None, move: Cell) -> list[Cell]:
    centres = [Cell(side.metric.spell(side.centre), side.centre) if side else Cell("") for side in (old, new)]
    limits = [Cell(units.percent(side.limit), side.limit) if side else Cell("") for side in (old, new)]
    return [Cell(name), *centres, move, *limits]


def _outliers(baseline: Baseline) -> Iterator[str]:
    advice = "if that is an intended change, use --accept"
    for index, source in enumerate(baseline.sources):
        names = [name for name in baseline.benchmarks if index in baseline.entries[name].outliers]
        if source.is_outlier:
            yield f"{source.name} is an outlier, far from the other runs, and is not learned from: {advice}"
        elif names:
            where = f"is an outlier on {units.listed(names)}: far from the other runs"
            yield f"{source.name} {where}, and not learned from there: {advice}"


def _mixed(baseline: Baseline) -> Iterator[str]:
    first, *rest = (source.context for source in baseline.main_sources)
    fields = sorted(
        {what for other in rest for what in in_words(fingerprint.differences(first, other), first, other)}
    )
    if fields:
        yield f"the runs differ in {', '.join(fields)}: its effect counts as noise, and widens the limits"
