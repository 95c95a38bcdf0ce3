"""What `baseline` says: what it learned, and what moved against the baseline that it replaced."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median

from hipgauge import fingerprint, units
from hipgauge.baseline.fitting import Expectation, judged_expectations
from hipgauge.baseline.model import Baseline
from hipgauge.render.report import Block, Cell, Paragraph, Report, Table

_NOTABLE_MOVE = 0.02
_NOTABLE_BAND_RATIO = 1.5


def baseline_report(new: Baseline, old: Baseline | None, path: Path, warnings: Sequence[str]) -> Report:
    after, before = judged_expectations(new), judged_expectations(old) if old else {}
    records = [
        _record(name, before.get(name), after.get(name)) for name in sorted(after.keys() | before.keys())
    ]
    typical = median(expectation.band for expectation in after.values())
    blocks: list[Block] = [Paragraph(f"Half of the bands are within {units.percent(typical)}.")]
    if old:
        blocks.append(_moves(before, after))
    kind = "provisional baseline" if new.provisional else "baseline"
    return Report(
        title="hipgauge baseline",
        headline=(
            f"Wrote {path}: a {kind} of {units.count(len(after), 'benchmark')} for {new.device}, "
            f"from {units.count(len(new.sources), 'run')}."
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
    )


def _record(name: str, old: Expectation | None, new: Expectation | None) -> dict[str, object]:
    return {
        "name": name,
        "centre": new and new.centre,
        "band": new and new.band,
        "old_centre": old and old.centre,
        "old_band": old and old.band,
        "change": new.centre / old.centre - 1 if old and new else None,
    }


def _moves(before: Mapping[str, Expectation], after: Mapping[str, Expectation]) -> Block:
    moves = {name: after[name].centre / before[name].centre - 1 for name in after if name in before}
    rows = []
    for name in sorted(moves, key=lambda name: -abs(moves[name])):
        old, new = before[name], after[name]
        if abs(moves[name]) >= _NOTABLE_MOVE or max(old.band, new.band) > _NOTABLE_BAND_RATIO * min(
            old.band, new.band
        ):
            rows.append(_row(name, old, new, Cell(units.percent(moves[name]), moves[name])))
    rows[:0] = [_row(name, before[name], None, Cell("dropped")) for name in before if name not in after]
    rows += [_row(name, None, after[name], Cell("new")) for name in after if name not in before]
    if not rows:
        return Paragraph(f"No benchmark moves by {_NOTABLE_MOVE:.0%} or more against the old baseline.")
    return Table("What moves", ("benchmark", "was", "now", "move", "old band", "band"), rows, brief=25)


def _row(name: str, old: Expectation | None, new: Expectation | None, move: Cell) -> list[Cell]:
    centres = [Cell(units.duration(side.centre), side.centre) if side else Cell("") for side in (old, new)]
    bands = [Cell(units.percent(side.band), side.band) if side else Cell("") for side in (old, new)]
    return [Cell(name), *centres, move, *bands]


def _wild(baseline: Baseline) -> Iterator[str]:
    advice = "if that is an intended change, use --accept"
    for index, source in enumerate(baseline.sources):
        names = [name for name in baseline.benchmarks if index in baseline.entries[name].wild]
        if source.wild:
            yield f"{source.name} is a wild run, far from the others, and is left out of the bands: {advice}"
        elif names:
            listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
            yield f"{source.name} is wild on {listed}, and is left out of those bands: {advice}"


def _mixed(baseline: Baseline) -> Iterator[str]:
    first, *rest = (source.context for source in baseline.main_sources)
    fields = sorted({field for other in rest for field in fingerprint.differences(first, other)})
    if fields:
        yield f"the runs differ in {', '.join(fields)}: its effect counts as noise, and widens the bands"
