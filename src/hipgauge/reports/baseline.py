"""What `baseline` says: what it learned, and what moved against the baseline that it replaced."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median

from hipgauge import fingerprint, units
from hipgauge.baseline.fitting import Expectation, judged_expectations, work_expectations
from hipgauge.baseline.model import Baseline
from hipgauge.metric import as_change, logarithm
from hipgauge.policy.rules import DEFAULT_WORK_TOLERANCE
from hipgauge.render.report import Block, Cell, Origin, Paragraph, Report, Table
from hipgauge.reports.differences import in_words

_NOTABLE_MOVE = 0.02
_NOTABLE_BAND_RATIO = 1.5


def baseline_report(new: Baseline, old: Baseline | None, path: Path, warnings: Sequence[str]) -> Report:
    after, before = judged_expectations(new), judged_expectations(old) if old else {}
    records = [
        _record(name, before.get(name), after.get(name)) for name in sorted(after.keys() | before.keys())
    ]
    typical = median(expectation.band for expectation in after.values())
    work = work_expectations(new)
    limits = f"Noise may move half of the benchmarks by up to {units.percent(typical)}: that is their limit."
    blocks: list[Block] = [Paragraph(f"{limits} {_work(work)}")]
    if old:
        accepted = new.sources[len(old.sources) :]
        blocks += [
            Paragraph(f"Accepted, because: {source.reason}") for source in accepted[:1] if source.reason
        ]
        counted = work_expectations(old)
        both = [name for name in work if name in counted and name in after and after[name].metric.unit]
        was, now = ({f"{name} (instructions)": side[name] for name in both} for side in (counted, work))
        blocks.append(_moves(before | was, after | now))
    dates = [source.date[:10] for source in new.sources]
    kind = "provisional baseline" if new.provisional else "baseline"
    return Report(
        title="hipgauge baseline",
        headline=(
            f"Wrote {path}: a {kind} of {units.count(len(after), 'benchmark')} for {new.device}, "
            f"from {units.count(len({source.digest for source in new.sources}), 'run')}."
        ),
        blocks=blocks,
        warnings=[*warnings, *_wild(new), *_mixed(new), *filter(None, [new.provisional])],
        notices=fingerprint.notices(new.sources[-1].context),
        data={
            "path": str(path),
            "runs": len(new.sources),
            "provisional": bool(new.provisional),
            "benchmarks": records,
        },
        records=records,
        origins=[Origin(str(path), str(new.device), " to ".join(sorted({min(dates), max(dates)})))],
    )


def _record(name: str, old: Expectation | None, new: Expectation | None) -> dict[str, object]:
    return {
        "name": name,
        "centre": new and new.centre,
        "band": new and new.band,
        "old_centre": old and old.centre,
        "old_band": old and old.band,
        "change": _move(old, new) if old and new else None,
    }


def _move(old: Expectation, new: Expectation) -> float:
    """Nothing, where one is a time and the other a count."""
    same_kind = old.metric.unit == new.metric.unit
    return as_change(logarithm(new.centre) - logarithm(old.centre)) if same_kind else 0.0


def _work(work: Mapping[str, Expectation]) -> str:
    if not work:
        return ""
    unsteady = [name for name in work if work[name].band > DEFAULT_WORK_TOLERANCE]
    named = units.listed(sorted(unsteady, key=lambda name: -work[name].band))
    wider = f" It is unsteady, and so has a wider limit than {DEFAULT_WORK_TOLERANCE:.0%}, in {named}."
    return f"The work of {units.count(len(work), 'benchmark')} is counted.{wider * bool(unsteady)}"


def _moves(before: Mapping[str, Expectation], after: Mapping[str, Expectation]) -> Block:
    moves = {name: _move(before[name], after[name]) for name in after if name in before}
    rows = []
    for name in sorted(moves, key=lambda name: -abs(moves[name])):
        old, new = before[name], after[name]
        narrower, wider = sorted((old.band, new.band))
        if abs(moves[name]) >= _NOTABLE_MOVE or wider > _NOTABLE_BAND_RATIO * narrower:
            rows.append(_row(name, old, new, Cell(units.percent(moves[name]), moves[name])))
    rows[:0] = [_row(name, before[name], None, Cell("dropped")) for name in before if name not in after]
    rows += [_row(name, None, after[name], Cell("new")) for name in after if name not in before]
    if not rows:
        return Paragraph(f"No benchmark moves by {_NOTABLE_MOVE:.0%} or more against the old baseline.")
    return Table("What moves", ("benchmark", "was", "now", "move", "old limit", "limit"), rows, brief=25)


def _row(name: str, old: Expectation | None, new: Expectation | None, move: Cell) -> list[Cell]:
    centres = [Cell(side.metric.spell(side.centre), side.centre) if side else Cell("") for side in (old, new)]
    bands = [Cell(units.percent(side.band), side.band) if side else Cell("") for side in (old, new)]
    return [Cell(name), *centres, move, *bands]


def _wild(baseline: Baseline) -> Iterator[str]:
    advice = "if that is an intended change, use --accept"
    for index, source in enumerate(baseline.sources):
        names = [name for name in baseline.benchmarks if index in baseline.entries[name].wild]
        if source.wild:
            yield f"{source.name} is a wild run, far from the others, and is not learned from: {advice}"
        elif names:
            where = f"is wild on {units.listed(names)}: far from the other runs"
            yield f"{source.name} {where}, and not learned from there: {advice}"


def _mixed(baseline: Baseline) -> Iterator[str]:
    first, *rest = (source.context for source in baseline.main_sources)
    fields = sorted(
        {what for other in rest for what in in_words(fingerprint.differences(first, other), first, other)}
    )
    if fields:
        yield f"the runs differ in {', '.join(fields)}: its effect counts as noise, and widens the limits"
