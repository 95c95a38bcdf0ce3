"""A fleet's upgrade as a report: the changes common to all, then the worst GPUs."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hipgauge import units
from hipgauge.fleet.nodes import Problem
from hipgauge.fleet.pairing import RunPair, SnapshotFolder
from hipgauge.fleet.sign_off import Decision, decide
from hipgauge.fleet.upgrade import FleetRow, NodeChange, Upgrade
from hipgauge.metric import TAIL, TYPICAL_TIMES, Metric, as_change
from hipgauge.model import is_host_control
from hipgauge.render.report import CHANGE_TONES as TONES
from hipgauge.render.report import (
    Block,
    Cell,
    Interval,
    IntervalChart,
    Paragraph,
    Report,
    Sample,
    Table,
    Tone,
)
from hipgauge.reports import fleet
from hipgauge.reports.cases import row_case
from hipgauge.reports.differences import describe, in_words
from hipgauge.reports.findings import Group, evidence_block, finding_blocks, finding_documents, groups
from hipgauge.reports.hosts import by_host
from hipgauge.reports.samples import row_samples
from hipgauge.reports.why import flat_work, with_work_document, work_cell
from hipgauge.reports.workload import with_workload
from hipgauge.verdict import Row, Verdict, conclude
from hipgauge.workload import Profile, cost_of

_BRIEF = 15
_WORST_NODES = 5
_DECISION_TONES = {Decision.GO: Tone.GOOD, Decision.NO_GO: Tone.BAD, Decision.CANNOT_TELL: Tone.UNSURE}


def upgrade_report(
    sides: Sequence[SnapshotFolder],
    upgrades: Sequence[Upgrade],
    problems: Sequence[Problem],
    warnings: Sequence[str],
    blind_share: float,
    profile: Profile | None = None,
) -> Report:
    nodes = [change for upgrade in upgrades for change in upgrade.nodes]
    problems = [*problems, *(problem for upgrade in upgrades for problem in upgrade.problems)]
    rows = [(upgrade.device, row) for upgrade in upgrades for row in upgrade.rows]
    judged = [row for _, row in rows if not is_host_control(row.key.name)]
    counts, odd = Counter(row.verdict for row in judged), [change for change in nodes if change.slow]
    doubts = conclude(judged, blind_share=blind_share).doubts
    conclusion = fleet.conclude_fleet(bool(counts[Verdict.REGRESSED] or odd), problems, doubts)
    decision = decide(upgrades, problems, doubts)
    sound = [
        pair for upgrade in upgrades for pair in upgrade.pairs if pair.after.path not in upgrade.set_aside
    ]
    found = (
        f"Across {_extent(sound)}, {counts[Verdict.REGRESSED]} of "
        f"{units.count(len(judged), 'benchmark')} slowed down and {counts[Verdict.IMPROVED]} sped up"
    ) + (f"; {units.count(len(odd), 'GPU')} fared far worse than the rest" if odd else "")
    cases = [
        row_case(row, _evidence(row), name=f"{row.key} on {device}")
        for device, row in rows
        if not is_host_control(row.name)
    ]
    report = Report(
        "hipgauge fleet: upgrade",
        "",
        [
            *(block for upgrade in upgrades for block in _upgrade_blocks(upgrade)),
            *fleet.problem_table(problems),
        ],
        [*warnings, *(warning for upgrade in upgrades for warning in _warnings(upgrade))],
        data={
            "verdict": conclusion.word,
            "sign_off": decision,
            "set_aside": sorted(path for upgrade in upgrades for path in upgrade.set_aside),
            "upgrade": [
                {"device": upgrade.device, "field": key, "before": old, "after": new, "gpus": count}
                for upgrade in upgrades
                for (key, old, new), count in upgrade.changes.items()
            ],
            "findings": finding_documents(group for upgrade in upgrades for group in _groups(upgrade)),
            "benchmarks": [with_work_document(_row_document(device, row), row) for device, row in rows],
            "nodes": [_node_document(change) for change in nodes],
            "problems": [fleet.spelled(problem) for problem in problems],
        },
        records=[_row_document(device, row) | flat_work(row) for device, row in rows],
        cases=cases
        + [
            row_case(Row(name=str(c.node.path), verdict=Verdict.REGRESSED), fleet.slow_text(c.slow))
            for c in odd
        ]
        + fleet.problem_cases(conclusion, problems),
        exit_code=conclusion.exit_code,
        notices=fleet.notices([change.node for change in nodes]),
        origins=[fleet.origin(side.folder, side.nodes) for side in sides],
        labels={"command": "fleet-upgrade"},  # node_exporter drops a series that a survey's file has too
        headline_tone=_DECISION_TONES[decision],
        samples=[
            *(
                Sample(
                    "sign_off",
                    "1 for the decision, and 0 for the others.",
                    {"decision": one},
                    one is decision,
                )
                for one in Decision
            ),
            *(
                sample
                for upgrade in upgrades
                for sample in row_samples(_typical(upgrade), device=upgrade.device)
            ),
        ],
    )
    if profile and upgrades:
        report = with_workload(report, {one.device: cost_of(profile, _shifts(one)) for one in upgrades})
    said = f"{_lead(decision, upgrades)}: {fleet.headline(found, conclusion)} {report.headline}"
    signs = {change.node.path: "fared far worse than the rest" for change in odd}
    return by_host(replace(report, headline=said.rstrip()), sides[1].nodes, signs, problems, sides[0].nodes)


def _lead(decision: Decision, upgrades: Sequence[Upgrade]) -> str:
    sick = (
        pair.after for upgrade in upgrades for pair in upgrade.pairs if pair.after.path in upgrade.set_aside
    )
    names = units.listed(list(dict.fromkeys(node.host or str(node.path) for node in sick)))
    return decision.upper() + f", but look at {names}" * bool(names and decision is Decision.GO)


def _extent(pairs: Sequence[RunPair]) -> str:
    hosts = {pair.after.host for pair in pairs}
    return units.count(len(pairs), "GPU") + f" of {units.count(len(hosts), 'node')}" * bool(
        hosts and all(hosts)
    )


def _typical(upgrade: Upgrade) -> list[FleetRow]:
    """One row for each benchmark. A tail speaks for it only if it regressed."""
    rows = sorted(upgrade.rows, key=lambda row: (row.verdict is Verdict.REGRESSED, row.key.metric != TAIL))
    return list({row.name: row for row in rows if not is_host_control(row.name)}.values())


def _shifts(upgrade: Upgrade) -> Iterator[tuple[str, float, float, float, float]]:
    for row in upgrade.rows:
        if row.key.metric.name in TYPICAL_TIMES and row.old and row.change is not None:
            yield row.name, row.old, row.change, row.low or 0, row.high or 0


def _warnings(upgrade: Upgrade) -> Iterator[str]:
    counts = {Metric.named(row.work.metric) for row in upgrade.rows if row.work}
    # Work on one side only is no news.
    nodes = [node for pair in upgrade.pairs for node in pair]
    both = any(pair.before.has(work=True) and pair.after.has(work=True) for pair in upgrade.pairs)
    return fleet.comparison_warnings(upgrade.device, nodes, counts if both else [None])


def _groups(upgrade: Upgrade) -> list[Group]:
    return groups(row for row in upgrade.rows if row.verdict in (Verdict.REGRESSED, Verdict.IMPROVED))


def _upgrade_blocks(upgrade: Upgrade) -> Iterator[Block]:
    reached = defaultdict(list)
    for pair in upgrade.pairs:
        for what, values in in_words(pair.differences, pair.before.context, pair.after.context).items():
            reached[describe({what: values})].append(pair)
    commonest = sorted(reached, key=lambda text: -len(reached[text]))[:_BRIEF]
    changes = [f"{text} on {_extent(reached[text])}" for text in commonest]
    yield Paragraph(f"{upgrade.device}: {'; '.join(changes) or 'no recorded change of set-up'}.")
    if sick := [pair for pair in upgrade.pairs if pair.after.path in upgrade.set_aside]:
        yield Paragraph(
            f"The fleet's figures leave out {_extent(sick)}, which fared far worse than the rest."
        )
    unusual = (row for row in upgrade.rows if not row.key.metric.only_disturbed_upward)
    spelled = {row.name: f"{_amount(row)} {row.key.metric.name}" for row in unusual}
    yield from finding_blocks(_groups(upgrade), spelled)
    yield evidence_block([row for row in upgrade.rows if not is_host_control(row.name)])
    moved = [row for row in upgrade.rows if row.verdict is not Verdict.OK]
    columns = ("Benchmark", "Change", "95% interval", "Work", "Verdict", "Note")
    yield Table("Across the fleet", columns, list(map(_row, upgrade.rows)), min(max(len(moved), 3), _BRIEF))
    intervals = [
        Interval(str(r.key), r.change, r.low, r.high, TONES.get(r.verdict, Tone.PLAIN))
        for r in moved
        if r.change is not None and r.low is not None and r.high is not None and math.isfinite(r.high)
    ]
    yield IntervalChart("Changes with their 95% intervals", intervals)
    shown = max(_WORST_NODES, sum(bool(change.slow) for change in upgrade.nodes))
    yield Table("Worst GPUs", ("Run", "Overall", "Worst row"), list(map(_node_row, upgrade.nodes)), shown)


def _row(row: FleetRow) -> list[Cell]:
    tone = TONES.get(row.verdict, Tone.PLAIN)
    return [
        Cell(str(row.key)),
        Cell(_amount(row), row.change, tone),
        Cell(_interval(row), row.low),
        work_cell(row),
        Cell(row.verdict, tone=tone),
        Cell("describes the host, and is not judged" if is_host_control(row.name) else row.note),
    ]


def _amount(row: FleetRow) -> str:
    return "" if row.change is None else row.key.metric.spell_change(row.change, row.old, row.new)


def _interval(row: FleetRow) -> str:
    if row.low is None or row.high is None or not (row.old and row.new):
        return ""
    return f"{units.percent(row.low)} to {units.percent(row.high)}"


def _evidence(row: FleetRow) -> str:
    return f"{_amount(row)} ({_interval(row)})" if _interval(row) else _amount(row)


def _node_row(change: NodeChange) -> list[Cell]:
    key, worst = change.worst
    text = fleet.slow_text(change.slow) if change.slow else f"{key} {units.percent(worst)}"
    remark = Cell(text, tone=Tone.BAD if change.slow else Tone.PLAIN)
    return [Cell(str(change.node.path)), Cell(units.percent(change.overall), change.overall), remark]


def _row_document(device: str, row: FleetRow) -> dict[str, object]:
    fields = ("verdict", "change", "low", "high", "pairs", "note", "old", "new")
    named = {"name": row.name, "metric": row.key.metric.name, "device": device}
    return named | {field: getattr(row, field) for field in fields}


def _node_document(change: NodeChange) -> dict[str, object]:
    return fleet.identity(change.node) | {
        "change": change.overall,
        "worst": {"name": change.worst[0].name, "change": change.worst[1]},
        "outlying": [
            {"name": s.key.name, "metric": s.key.metric.name, "change": as_change(s.usual + s.excess)}
            | {"why": fleet.reason(s)}
            for s in change.slow
        ],
    }
