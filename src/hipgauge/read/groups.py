"""Which of a file's rows are the repetitions of which benchmark."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hipgauge.read.limits import MAX_BENCHMARKS, require_within
from hipgauge.read.names import classify, split_name
from hipgauge.read.rows import ResultRow

_ByStatistic = dict[str, list[ResultRow]]
_USABLE = ("", "median", "mean")
"""The repetitions, and what may stand in for them, best first."""


@dataclass
class Grouping:
    rows: dict[str, list[ResultRow]] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def group(rows: Sequence[ResultRow], path: Path) -> Grouping:
    by_name: dict[str, _ByStatistic] = {}
    for name, statistic, row in classify(rows):
        if (statistics := by_name.get(name)) is None:
            require_within(len(by_name) + 1, MAX_BENCHMARKS, "benchmarks", path)
            statistics = by_name[name] = defaultdict(list)
        statistics[statistic].append(row)
    by_identity: dict[str, dict[str, _ByStatistic]] = defaultdict(dict)
    for name, statistics in by_name.items():
        by_identity[split_name(name)[0]][name] = statistics

    found, stand_ins = Grouping(), Counter[str]()
    for identity, variants in by_identity.items():
        for key, name, statistics in _benchmarks(identity, variants, found.warnings):
            while key != identity and (key in found.rows or key in by_identity):
                key += "#"
            if key in found.rows:
                found.warnings.append(f"{key} appears with different run settings, and its rows are pooled")
            statistic = next(filter(statistics.get, _USABLE), "")
            found.rows.setdefault(key, []).extend(statistics.get(statistic, ()))
            require_within(len(found.rows), MAX_BENCHMARKS, "benchmarks", path)
            stand_ins[statistic] += 1
            if name != identity:
                found.settings[key] = split_name(name)[1]
    found.warnings += (
        f"{count} of {len(found.rows)} benchmarks have aggregates only, "
        f"so the {statistic} stands in for their repetitions"
        for statistic, count in sorted(stand_ins.items())
        if statistic
    )
    return found


def _is_one_registration(variants: dict[str, _ByStatistic]) -> bool:
    families: dict[str, int] = {}
    for statistics in variants.values():
        for statistic in _USABLE:
            for row in statistics.get(statistic, ()):
                if (own := row.family_index) is not None and families.setdefault(statistic, own) != own:
                    return False
    return True


def _benchmarks(
    identity: str, variants: dict[str, _ByStatistic], warnings: list[str]
) -> Iterator[tuple[str, str, _ByStatistic]]:
    """Each key, name and rows. Separate registrations keep their run settings, or else are numbered."""
    is_one = _is_one_registration(variants)
    for name, statistics in variants.items():
        if is_one:
            yield identity, name, statistics
            continue
        apart: dict[int, _ByStatistic] = defaultdict(lambda: defaultdict(list))
        family = 0
        for statistic, rows in statistics.items():
            for row in rows:
                family = family if row.family_index is None else row.family_index
                apart[family][statistic].append(row)
        stem = name if len(variants) > 1 else identity
        if len(apart) > 1:
            warnings.append(
                f"{len(apart)} benchmarks are named {stem}: the later ones are listed from {stem}#2 on, "
                "in the order of their registration"
            )
        for place, family in enumerate(sorted(apart), start=1):
            yield f"{stem}#{place}" if place > 1 else stem, name, apart[family]
