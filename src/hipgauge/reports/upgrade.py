"""A fleet's upgrade as a report: the changes common to all, then the worst GPUs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from hipgauge import units
from hipgauge.fleet.nodes import Problem
from hipgauge.fleet.pairing import RunPair, SnapshotFolder
from hipgauge.fleet.sign_off import Decision
from hipgauge.fleet.upgrade import NodeChange, Upgrade
from hipgauge.render.report import Block, Case, Cell, Details, Outcome, Paragraph, Report, Sample, Table, Tone
from hipgauge.reports import benchmarks, findings, fleet, tables
from hipgauge.reports.differences import describe, in_words
from hipgauge.reports.hosts import by_host
from hipgauge.reports.samples import result_samples
from hipgauge.reports.sentences import sentences
from hipgauge.reports.workload import with_workload
from hipgauge.verdict import Conclusion, Result, Verdict
from hipgauge.workload import Profile, cost_of, shifts

_WORST_NODES = 5
_DECISION_TONES = {Decision.GO: Tone.GOOD, Decision.NO_GO: Tone.BAD, Decision.CANNOT_TELL: Tone.UNSURE}


def upgrade_report(
    sides: Sequence[SnapshotFolder],
    upgrades: Sequence[Upgrade],
    problems: Sequence[Problem],
    outcome: tuple[Conclusion, Decision],
    warnings: Sequence[str],
    profile: Profile | None = None,
) -> Report:
    conclusion, decision = outcome
    nodes = [change for upgrade in upgrades for change in upgrade.nodes]
    results = [
        (upgrade.device, one) for upgrade in upgrades for one in benchmarks.worst_first(upgrade.results)
    ]
    judged = [(device, result) for device, result in results if not result.control]
    counts, odd = Counter(result.verdict for _, result in judged), [change for change in nodes if change.slow]
    sound = [
        pair for upgrade in upgrades for pair in upgrade.pairs if pair.after.path not in upgrade.set_aside
    ]
    found = (
        f"Across {_extent(sound)}, {counts[Verdict.REGRESSED]} of "
        f"{units.count(len(judged), 'benchmark')} regressed and {counts[Verdict.IMPROVED]} improved"
    ) + (f"; {units.count(len(odd), 'GPU')} fared far worse than the rest" if odd else "")
    groups = [findings.groups(upgrade.results) for upgrade in upgrades]
    about_decisions = "1 for the decision, and 0 for the others."
    report = Report(
        "hipgauge fleet: upgrade",
        "",
        [
            *(block for pair in zip(upgrades, groups, strict=True) for block in _opening(*pair)),
            *fleet.problem_table(problems),
            Details(),
            *findings.flame_graphs(group for own in groups for group in own),
            *(block for upgrade in upgrades for block in _details(upgrade)),
        ],
        [
            *warnings,
            *sentences(conclusion.remarks),
            *(warning for one in upgrades for warning in _warnings(one)),
        ],
        data={
            "verdict": conclusion.word,
            "doubts": fleet.doubts_of(conclusion, problems),
            "sign_off": decision,
            "set_aside": sorted(path for upgrade in upgrades for path in upgrade.set_aside),
            "upgrade": [
                {"device": upgrade.device, "field": key, "before": old, "after": new, "gpus": count}
                for upgrade in upgrades
                for (key, old, new), count in upgrade.changes.items()
            ],
            "findings": findings.finding_documents(group for own in groups for group in own),
            "benchmarks": [
                benchmarks.document(result) | _place(device, result) for device, result in results
            ],
            "nodes": [_node_document(change) for change in nodes],
            "problems": [fleet.spelled(problem) for problem in problems],
        },
        records=[benchmarks.record(result) | _place(device, result) for device, result in results],
        cases=[benchmarks.case(result, name=f"{result.name} on {device}") for device, result in judged]
        + [Case(str(change.node.path), Outcome.FAILED, fleet.slow_text(change.slow)) for change in odd]
        + fleet.problem_cases(conclusion, problems),
        exit_code=conclusion.exit_code,
        notices=fleet.notices([change.node for change in nodes]),
        origins=[fleet.origin(side.folder, side.nodes) for side in sides],
        labels={"command": "fleet-upgrade"},  # node_exporter drops a series that a survey's file has too
        headline_tone=_DECISION_TONES[decision],
        samples=[
            *(Sample("sign_off", about_decisions, {"decision": one}, one is decision) for one in Decision),
            *(sample for one in upgrades for sample in result_samples(one.results, device=one.device)),
        ],
    )
    if profile and upgrades:
        report = with_workload(
            report, {one.device: cost_of(profile, shifts.of_results(one.results)) for one in upgrades}
        )
    said = f"{_lead(decision, upgrades)}: {fleet.headline(found, conclusion, problems)} {report.headline}"
    signs = {change.node.path: "fared far worse than the rest" for change in odd}
    return by_host(replace(report, headline=said.rstrip()), sides[1].nodes, signs, problems, sides[0].nodes)


def _lead(decision: Decision, upgrades: Sequence[Upgrade]) -> str:
    sick = (
        pair.after for upgrade in upgrades for pair in upgrade.pairs if pair.after.path in upgrade.set_aside
    )
    names = units.listed(list(dict.fromkeys(node.host or str(node.path) for node in sick)))
    return decision.upper() + (f", but look at {names}" if names and decision is Decision.GO else "")


def _extent(pairs: Sequence[RunPair]) -> str:
    hosts = {pair.after.host for pair in pairs}
    nodes = f" of {units.count(len(hosts), 'node')}" if hosts and all(hosts) else ""
    return units.count(len(pairs), "GPU") + nodes


def _warnings(upgrade: Upgrade) -> Iterator[str]:
    return fleet.comparison_warnings(
        upgrade.device, [node for pair in upgrade.pairs for node in pair], upgrade.results
    )


def _opening(upgrade: Upgrade, groups: Sequence[findings.Group]) -> Iterator[Block]:
    reached = defaultdict(list)
    for pair in upgrade.pairs:
        for what, values in in_words(pair.differences, pair.before.context, pair.after.context).items():
            reached[describe({what: values})].append(pair)
    commonest = sorted(reached, key=lambda text: -len(reached[text]))[: tables.BRIEF]
    changes = [f"{text} on {_extent(reached[text])}" for text in commonest]
    yield Paragraph(f"{upgrade.device}: {'; '.join(changes) or 'no recorded change of set-up'}.")
    if sick := [pair for pair in upgrade.pairs if pair.after.path in upgrade.set_aside]:
        yield Paragraph(
            f"The fleet's results leave out {_extent(sick)}, which fared far worse than the rest."
        )
    yield from findings.finding_blocks(groups)


def _details(upgrade: Upgrade) -> Iterator[Block]:
    results = benchmarks.worst_first(upgrade.results)
    yield from tables.result_tables(results, ("before", "after"))
    yield tables.result_table(
        "The hosts, which are not judged", [one for one in results if one.control], ("before", "after"), 0
    )
    shown = max(_WORST_NODES, sum(bool(change.slow) for change in upgrade.nodes))
    yield Table(
        "Worst GPUs", ("Run", "Overall", "Worst benchmark"), list(map(_node_row, upgrade.nodes)), shown
    )
    yield tables.reach_table(results)
    yield from tables.change_charts(results)


def _node_row(change: NodeChange) -> list[Cell]:
    key, worst = change.worst
    text = fleet.slow_text(change.slow) if change.slow else f"{key} {units.percent(worst)}"
    remark = Cell(text, tone=Tone.BAD if change.slow else Tone.PLAIN)
    return [Cell(str(change.node.path)), Cell(units.percent(change.overall), change.overall), remark]


def _place(device: str, result: Result) -> dict[str, object]:
    return {"device": device, "pairs": max((change.samples for change in result.changes), default=0)}


def _node_document(change: NodeChange) -> dict[str, object]:
    return fleet.identity(change.node) | {
        "change": change.overall,
        "worst": {"name": change.worst[0].name, "change": change.worst[1]},
        "outlying": fleet.slow_documents(change.slow),
    }
