"""Rows that moved together, as one finding each, and the evidence that a verdict rests on."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from statistics import median, median_high

from hipgauge import fingerprint, units
from hipgauge.fingerprint import Context
from hipgauge.render.report import Paragraph
from hipgauge.reports.why import why
from hipgauge.verdict import Row, Verdict

_MOST_TOLD = {Verdict.REGRESSED: 8, Verdict.INCONCLUSIVE: 3, Verdict.IMPROVED: 3}
_APART = 2.0
"""Related rows are different findings if one moved this many times as far as the next."""


@dataclass(frozen=True, slots=True)
class Group:
    verdict: Verdict
    rows: Sequence[Row]

    @property
    def name(self) -> str:
        columns = zip(*(row.name.split("/") for row in self.rows), strict=False)
        return "/".join(parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, columns))

    @property
    def change(self) -> float | None:
        changes = [row.change for row in self.rows if row.change is not None]
        return median(changes) if changes else None

    @property
    def weight(self) -> float:
        """Many rows count for more than one that moved as far."""
        return _size(self.rows[len(self.rows) // 2]) * math.sqrt(len(self.rows))

    @property
    def why(self) -> str:
        work = [row.work for row in self.rows if row.work]
        return why(work, time_moved=self.change is not None) if work else ""


def groups(rows: Iterable[Row]) -> list[Group]:
    """Rows of one operation with one verdict and a like change. The worst come first."""
    related = defaultdict(list)
    for row in sorted(rows, key=lambda row: -_size(row)):
        more_work = bool(row.work and row.work.verdict is row.verdict)
        related[row.verdict, more_work, (row.change or 0) > 0 or more_work, *row.name.split("/")[:2]].append(
            row
        )
    found = []
    for first, *others in related.values():
        members = [[first]]
        for row in others:
            if _size(members[-1][-1]) > _APART * _size(row):
                members.append([])
            members[-1].append(row)
        found += [Group(first.verdict, some) for some in members]
    return sorted(found, key=lambda one: (list(Verdict).index(one.verdict), -one.weight))


def finding_blocks(found: Sequence[Group], spelled: dict[str, str]) -> Iterator[Paragraph]:
    """`spelled` has the change of each row whose metric is no time."""
    for verdict, most in _MOST_TOLD.items():
        some = [group for group in found if group.verdict is verdict]
        yield from (Paragraph(_sentence(group, spelled)) for group in some[:most])
        if rest := some[most:]:
            names = units.listed(list(dict.fromkeys(group.name for group in rest)), 6)
            yield Paragraph(f"Also {verdict}: {names}.")


def other_machine_blocks(rows: Iterable[Row], old: Sequence[Context], new: Context) -> list[Paragraph]:
    """Between machines, time cannot tell a slower GPU from slower software, and no control sees a GPU."""
    slower = [row for row in rows if row.verdict is Verdict.REGRESSED]
    by_time = all(
        (row.change or 0) > 0 and not (row.work and row.work.verdict is row.verdict) for row in slower
    )
    gpus = list(map(fingerprint.gpu_identity, (new, *old)))
    is_another = all(gpus) and gpus[0] not in gpus[1:]
    if not (slower and by_time and is_another) or all(fingerprint.differences(one, new) for one in old):
        return []
    return [
        Paragraph(
            "Only time is slower, on another GPU with the same recorded set-up, so the cause may be this "
            "machine. A run on one of the earlier machines will tell."
        )
    ]


def finding_documents(found: Iterable[Group]) -> list[dict[str, object]]:
    return [
        {"name": one.name, "verdict": one.verdict, "change": one.change, "why": one.why}
        | {"benchmarks": [row.name for row in one.rows]}
        for one in found
    ]


def vouched(rows: Iterable[Row]) -> dict[str, int]:
    """How many rows each kind of evidence speaks for. A row can have both."""
    kinds = [row.vouched_by for row in rows if not row.never_measured]
    by_work, by_time = (sum(pair[kind] for pair in kinds) for kind in (0, 1))
    return {"work": by_work, "time": by_time, "neither": sum(not any(pair) for pair in kinds)}


def evidence_block(rows: Sequence[Row]) -> Paragraph:
    counts = vouched(rows)
    if not (bands := [row.work.band for row in rows if row.work and row.work.band is not None]):
        vouches = f"This rests on time alone, which vouches for {units.count(counts['time'], 'benchmark')}."
        return Paragraph(vouches * any(row.compared for row in rows))
    return Paragraph(
        f"Work vouches for {counts['work']} benchmarks, time for {counts['time']}, and neither for "
        f"{counts['neither']}. Work could have caught {units.percent(median_high(bands))} in "
        "instructions on the calling thread, and is blind to the GPU, the kernel, other threads and "
        "cache misses."
    )


def _size(row: Row) -> float:
    """Of the change that gave the row its verdict."""
    change = row.work.change if row.work and row.work.verdict is row.verdict else row.change
    return abs(math.log1p(max(change or 0, -0.999)))


def _lead(group: Group) -> str:
    by_work = all(row.work and row.work.verdict is row.verdict for row in group.rows)
    if group.verdict is Verdict.REGRESSED:
        return "More work" if by_work else "Worse"
    if group.verdict is Verdict.IMPROVED:
        return "Less work" if group.change is None else "Better"
    return (
        "Perhaps worse"
        if group.change is None or group.change > 0 or group.rows[0].doubt
        else "Perhaps better"
    )


def _sentence(group: Group, spelled: dict[str, str]) -> str:
    middle = group.rows[len(group.rows) // 2]
    time = "" if group.change is None else spelled.get(middle.name) or f"{units.percent(group.change)} time"
    name = group.name + (f", {len(group.rows)} rows" if group.rows[1:] else "")
    facts = filter(None, (time, group.why, middle.note * all(row.note == middle.note for row in group.rows)))
    return f"{_lead(group)} in {name}: {'; '.join(facts)}."
