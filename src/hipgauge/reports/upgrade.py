"""A fleet's upgrade as a report: the changes common to all, then the worst GPUs."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from hipgauge import units
from hipgauge.fleet.nodes import Problem
from hipgauge.fleet.upgrade import FleetRow, NodeChange, Upgrade
from hipgauge.render.report import (
    CHANGE_TONES,
    Block,
    Case,
    Cell,
    Interval,
    IntervalChart,
    Outcome,
    Paragraph,
    Report,
    Table,
    Tone,
)
from hipgauge.reports.fleet import (
    conclude_fleet,
    doubt_cases,
    headline,
    identity,
    notices,
    problem_table,
    slow_text,
)
from hipgauge.verdict import Verdict, conclude

_BRIEF = 15
_WORST_NODES = 5


def upgrade_report(
    upgrades: Sequence[Upgrade], problems: Sequence[Problem], warnings: Sequence[str], blind_share: float
) -> Report:
    nodes = [change for upgrade in upgrades for change in upgrade.nodes]
    problems = [*problems, *(problem for upgrade in upgrades for problem in upgrade.problems)]
    rows = [(upgrade.device, row) for upgrade in upgrades for row in upgrade.rows]
    judged = [row for _, row in rows if not row.key.describes_host]
    counts, odd = Counter(row.verdict for row in judged), [change for change in nodes if change.slow]
    doubts = conclude(judged, blind_share=blind_share).doubts
    if suspects := sum(row.suspect for row in judged):
        doubts += (f"signs of a large slowdown in {units.count(suspects, 'benchmark')}, but no proof",)
    conclusion = conclude_fleet(bool(counts[Verdict.REGRESSED] or odd), problems, doubts)
    found = (
        f"Across {units.count(len(nodes), 'GPU')}, {counts[Verdict.REGRESSED]} of "
        f"{units.count(len(judged), 'benchmark')} slowed down and {counts[Verdict.IMPROVED]} sped up"
    ) + (f"; {units.count(len(odd), 'GPU')} fared far worse than the rest" if odd else "")
    documents = [_row_document(device, row) for device, row in rows]
    return Report(
        "hipgauge fleet: upgrade",
        headline(found, conclusion),
        [*(block for upgrade in upgrades for block in _upgrade_blocks(upgrade)), *problem_table(problems)],
        warnings,
        data={
            "verdict": conclusion.word,
            "upgrade": [
                {"device": upgrade.device, "field": key, "before": old, "after": new, "gpus": count}
                for upgrade in upgrades
                for (key, old, new), count in upgrade.changes.items()
            ],
            "benchmarks": documents,
            "nodes": [_node_document(change) for change in nodes],
            "problems": [problem._asdict() for problem in problems],
        },
        records=documents,
        cases=[_row_case(device, row) for device, row in rows if not row.key.describes_host]
        + [Case(str(change.node.path), Outcome.FAILED, slow_text(change.slow)) for change in odd]
        + doubt_cases(conclusion, problems),
        exit_code=conclusion.exit_code,
        notices=notices([change.node for change in nodes]),
    )


def _upgrade_blocks(upgrade: Upgrade) -> Iterator[Block]:
    changes = [f"{key} {old} → {new} on {count}" for (key, old, new), count in upgrade.changes.items()]
    yield Paragraph(f"{upgrade.device}: {'; '.join(changes[:_BRIEF]) or 'no change of fingerprint'}.")
    moved = [row for row in upgrade.rows if row.verdict is not Verdict.OK]
    columns = ("Benchmark", "Change", "95% interval", "Verdict", "Note")
    yield Table("Across the fleet", columns, list(map(_row, upgrade.rows)), min(max(len(moved), 3), _BRIEF))
    intervals = [
        Interval(str(r.key), r.change, r.low, r.high, CHANGE_TONES.get(r.verdict, Tone.PLAIN)) for r in moved
    ]
    yield IntervalChart("Changes with their 95% intervals", intervals)
    shown = max(_WORST_NODES, sum(bool(change.slow) for change in upgrade.nodes))
    yield Table(
        "Worst GPUs", ("Run", "Overall", "Worst benchmark"), list(map(_node_row, upgrade.nodes)), shown
    )


def _row(row: FleetRow) -> list[Cell]:
    tone = CHANGE_TONES.get(row.verdict, Tone.PLAIN)
    return [
        Cell(str(row.key)),
        Cell(units.percent(row.change), row.change, tone),
        Cell(_interval(row), row.low),
        Cell(row.verdict, tone=tone),
        Cell(row.note),
    ]


def _interval(row: FleetRow) -> str:
    return f"{units.percent(row.low)} to {units.percent(row.high)}"


def _node_row(change: NodeChange) -> list[Cell]:
    key, worst = change.worst
    remark = (
        Cell(slow_text(change.slow), tone=Tone.BAD) if change.slow else Cell(f"{key} {units.percent(worst)}")
    )
    return [Cell(str(change.node.path)), Cell(units.percent(change.overall), change.overall), remark]


def _row_document(device: str, row: FleetRow) -> dict[str, object]:
    fields = ("verdict", "change", "low", "high", "pairs", "note")
    named = {"name": row.name, "metric": row.key.metric, "device": device}
    return named | {field: getattr(row, field) for field in fields}


def _node_document(change: NodeChange) -> dict[str, object]:
    return identity(change.node) | {
        "change": change.overall,
        "worst": {"name": change.worst[0].name, "change": change.worst[1]},
        "outlying": [
            {"name": one.key.name, "change": math.expm1(one.usual + one.excess)} for one in change.slow
        ],
    }


def _row_case(device: str, row: FleetRow) -> Case:
    outcomes = {Verdict.REGRESSED: Outcome.FAILED, Verdict.WAIVED: Outcome.SKIPPED}
    message = f"{units.percent(row.change)} ({_interval(row)}) {row.note}".strip()
    return Case(f"{row.key} on {device}", outcomes.get(row.verdict, Outcome.PASSED), message)
