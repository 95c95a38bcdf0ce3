"""The odd GPUs among many of one product. Nothing is adjusted: a slow machine is the finding."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from hipgauge import fingerprint
from hipgauge.baseline.flicker import with_known_flicker
from hipgauge.fleet import gaps
from hipgauge.fleet.nodes import Node, Problem, reload_counted
from hipgauge.fleet.stragglers import MOST_EXPLAINED, Ranking, Stragglers
from hipgauge.judge import evidence
from hipgauge.judge import grid as judged
from hipgauge.judge.decide import conclude, decide, obstacles
from hipgauge.judge.options import BETWEEN_MACHINES, Options
from hipgauge.judge.reference import explained
from hipgauge.judge.steady import steady_change
from hipgauge.model import is_host_control
from hipgauge.reasons import Cause, Reason
from hipgauge.summary.grid import Grid, grid_of
from hipgauge.verdict import Conclusion, Details, Result, Verdict


@dataclass(frozen=True, slots=True)
class Outlier:
    node: Node
    slow: Sequence[Result]
    """Worst first."""
    differences: dict[str, tuple[str, str]]
    """The value that most have, and this one's."""
    reasons: Sequence[Reason]
    """What makes it odd, however fast it is."""


class TwoGroups(NamedTuple):
    fast: Sequence[Node]
    slow: Sequence[Node]
    differences: dict[str, tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Survey:
    device: str
    nodes: Sequence[Node]
    results: Sequence[Result]
    """For each benchmark that two or more GPUs have: its result on the worst of them."""
    conclusion: Conclusion
    outliers: Sequence[Outlier]
    problems: Sequence[Problem]
    split: dict[str, Counter[str]]
    """The fields on which the GPUs have no majority."""
    groups: TwoGroups | None


def survey(device: str, nodes: Sequence[Node], options: Options) -> Survey:
    options = with_known_flicker(options, nodes[0].context)
    usual, split = _usual_context(nodes)
    everything = _at_the_usual_revision(grid_of([node.readings for node in nodes]))
    likeness = {key: tally.most_common(1)[0][0] for key, tally in split.items()} | usual
    grid = judged.comparable(everything, [node.context for node in nodes], likeness, options)
    ranking = Ranking(
        grid, judged.tolerances(grid, options, BETWEEN_MACHINES), options.policy.false_alarm_rate
    )
    middle, columns = (
        np.nanquantile(everything.costs, 0.5, axis=0, method="lower"),
        everything.columns_by_name(),
    )

    def details(row: int, name: str) -> Details:
        return judged.details_of(everything, columns[name], middle, everything.costs[row])

    found = list(
        Stragglers(
            ranking, nodes, lambda row, key: nodes[row].erratic.get(key, ()), details, options
        ).results()
    )
    outliers, problems, expected = [], [], gaps.usual_coverage(nodes)
    for node, results in zip(nodes, found, strict=True):
        slow = [result for result in results if result.verdict is Verdict.REGRESSED]
        signs = {
            Cause.THROTTLED: bool(node.throttles),
            Cause.OTHER_SOFTWARE: fingerprint.gpu_software_differs(usual, node.context),
        }
        broken, unchecked = gaps.budget_findings(node, options)
        problems += unchecked
        if (reasons := [*(Reason(cause) for cause, seen in signs.items() if seen), *broken]) or slow:
            own = {key: value for key, value in node.context.items() if key not in split}
            outliers.append(Outlier(node, slow, fingerprint.differences(usual, own), reasons))
        problems += gaps.lost_evidence(node, expected, options)
        problems += [] if slow else (Problem(node.path, reason) for reason in obstacles(results, options))
    problems += (*gaps.fewer_gpus(nodes), *gaps.far_faster(nodes, ranking))
    listed = {problem.path for problem in problems}
    problems += [one for one in _not_compared(nodes, grid.shared_by(2), options) if one.path not in listed]

    results = _worst_results(ranking, [one for outlier in outliers for one in outlier.slow], options)
    reasons = [reason for outlier in outliers for reason in outlier.reasons]
    reasons += (
        one for one in evidence.about_the_run(expected, nodes[0].coverage, options) if "metric" in one.facts
    )
    conclusion = conclude(results, reasons, options)
    if problems:  # they say which GPUs were not compared
        conclusion = conclusion._replace(
            doubts=[d for d in conclusion.doubts if d.cause is not Cause.NOTHING_COMPARED]
        )
    groups = _two_groups(nodes, ranking.slow_group)
    return Survey(
        device,
        nodes,
        results,
        conclusion,
        _explained(outliers, nodes),
        problems,
        split,
        groups,
    )


def _at_the_usual_revision(grid: Grid) -> Grid:
    usual = [Counter(column[np.isfinite(column)]).most_common(1)[0][0] for column in grid.revisions.T]
    return grid.without(grid.revisions != usual)


def _worst_results(ranking: Ranking, slow: Sequence[Result], options: Options) -> list[Result]:
    changes = defaultdict(list)
    for key, usual, tolerance in zip(
        ranking.grid.keys, ranking.usual.tolist(), ranking.tolerances, strict=True
    ):
        if np.isfinite(usual):
            level = steady_change(key.metric, key.metric.value(usual), key.metric.value(usual), tolerance)
            changes[key.name].append(replace(level, main=options.is_main(*key), limit=None))
    results = {
        name: replace(decide(name, own), control=is_host_control(name)) for name, own in changes.items()
    }
    results |= {one.name: one for one in sorted(slow, key=lambda one: max(c.size for c in one.changes))}
    return list(results.values())


def _explained(outliers: Sequence[Outlier], nodes: Sequence[Node]) -> list[Outlier]:
    """Worst first, and those with their counts against a sound GPU's."""
    ranked = sorted(outliers, key=lambda one: -sum(c.size for r in one.slow for c in r.changes if c.is_red))
    slow = {one.node.path for one in outliers if one.slow}
    sound = (node for node in nodes if node.path not in slow)
    peer = next(filter(None, map(reload_counted, sound)), None) if slow else None
    return [
        replace(one, slow=explained(one.slow, peer, reload_counted(one.node)))
        if peer and rank < MOST_EXPLAINED
        else one
        for rank, one in enumerate(ranked)
    ]


def _two_groups(nodes: Sequence[Node], slow_places: Sequence[int]) -> TwoGroups | None:
    slow = [nodes[place] for place in slow_places]
    fast = [node for place, node in enumerate(nodes) if place not in slow_places]
    differences = fingerprint.differences(_usual_context(fast)[0], _usual_context(slow)[0])
    return TwoGroups(fast, slow, differences) if slow else None


def _not_compared(nodes: Sequence[Node], shared: Grid, options: Options) -> Iterator[Problem]:
    """Nodes on which no benchmark was judged."""
    is_one_run = all(
        node.gpu and (node.gpu, node.readings) == (nodes[0].gpu, nodes[0].readings) for node in nodes
    )
    benchmarks = shared.only(not is_host_control(key.name) for key in shared.keys)
    for node, has in zip(nodes, np.isfinite(benchmarks.costs), strict=True):
        if len(nodes) == 1 or is_one_run:
            yield Problem.of(node.path, Cause.ALONE, device=fingerprint.device_of(node.context))
        elif not node.shortfalls and all(
            options.waiver(k.name, node.context) for k in compress(benchmarks.keys, has)
        ):
            yield Problem.of(node.path, Cause.ONLY_WAIVED if has.any() else Cause.NOTHING_COMPARED)


def _usual_context(nodes: Sequence[Node]) -> tuple[dict[str, str], dict[str, Counter[str]]]:
    """The value that most nodes have for each field, and a tally for each field that has none."""
    fields = [fingerprint.stable_fields(node.context) for node in nodes]
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for key in sorted(set().union(*fields)):
        absent = fingerprint.UNSET if key.startswith("env.") else None
        tallies[key].update(sorted(value for own in fields if (value := own.get(key, absent)) is not None))
    usual, split = {}, {}
    for key, tally in tallies.items():
        ((value, count),) = tally.most_common(1)
        if 2 * count > tally.total():
            usual[key] = value
        else:
            split[key] = tally
    return {key: value for key, value in usual.items() if value != fingerprint.UNSET}, split


def settings_that_differ(nodes: Sequence[Node]) -> dict[str, Counter[str]]:
    """For each benchmark that the nodes ran with different run settings, how many used each."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    with_any = set[str]().union(*(node.settings for node in nodes))
    for node in nodes if with_any else ():
        for name in with_any & {key.name for key in node.readings if not key.metric.counted}:
            tallies[name][node.settings.get(name, fingerprint.UNSET)] += 1
    return {name: tally for name, tally in sorted(tallies.items()) if len(tally) > 1}
