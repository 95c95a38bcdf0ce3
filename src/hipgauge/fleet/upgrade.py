"""What an upgrade did to the GPUs of one product. Each GPU is set against itself, and nothing is adjusted."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np

from hipgauge.baseline.flicker import with_known_flicker
from hipgauge.fingerprint import dispatch_differs
from hipgauge.fleet.gaps import budget_findings, lost_evidence
from hipgauge.fleet.nodes import Node, Problem, reload_counted
from hipgauge.fleet.pairing import RunPair
from hipgauge.fleet.stragglers import MOST_EXPLAINED, Ranking, Stragglers
from hipgauge.judge import enforce
from hipgauge.judge import grid as judged
from hipgauge.judge.decide import decide, despite_scatter, obstacles, revised
from hipgauge.judge.options import BETWEEN_MACHINES, Options
from hipgauge.judge.reference import explained
from hipgauge.judge.steady import steady_change
from hipgauge.metric import as_change
from hipgauge.model import is_host_control
from hipgauge.reasons import Cause, Reason
from hipgauge.stats import constants as k
from hipgauge.stats.arrays import Floats
from hipgauge.stats.discoveries import discoveries
from hipgauge.stats.outliers import common_changes
from hipgauge.summary.grid import Grid, Key, grid_of
from hipgauge.verdict import Change, Details, Result, Verdict


@dataclass(frozen=True, slots=True)
class NodeChange:
    node: Node
    overall: float
    """The geometric mean of its changes, as a fraction."""
    worst: tuple[Key, float]
    slow: Sequence[Result]
    """Where it slowed down, and by far more than the fleet."""


@dataclass(frozen=True, slots=True)
class Upgrade:
    device: str
    pairs: Sequence[RunPair]
    changes: dict[tuple[str, str, str], int]
    """On how many GPUs a field went from one value to another."""
    results: Sequence[Result]
    nodes: Sequence[NodeChange]
    """Worst first."""
    problems: Sequence[Problem]
    set_aside: Collection[Path] = ()
    """The later runs of sick nodes, on which `results` do not rest."""


class _BothSides:
    """The values that a GPU has from both before and after, by the same method."""

    def __init__(self, grid: Grid) -> None:
        alike = grid.revisions[0::2] == grid.revisions[1::2]
        grid = grid.without(~np.repeat(alike, 2, axis=0))
        self.before, self.after = (
            Grid(grid.keys, *(table[side::2] for table in grid[1:])) for side in (0, 1)
        )
        errors = np.hypot(self.before.errors, self.after.errors)
        self.moved = self.after._replace(costs=self.after.costs - self.before.costs, errors=errors)
        self.level, self.typical_move = (
            np.nanquantile(side.costs, 0.5, axis=0, method="lower") if grid.keys else np.empty(0)
            for side in (self.before, self.moved)
        )
        self.columns = grid.columns_by_name()

    def details(self, name: str, row: int | None = None) -> Details:
        """Of one GPU, or else of the median one."""
        old = self.level if row is None else self.before.costs[row]
        new = self.level + self.typical_move if row is None else self.after.costs[row]
        return judged.details_of(self.moved, self.columns[name], old, new)


def judge_upgrade(device: str, pairs: Sequence[RunPair], options: Options) -> Upgrade:
    changes = Counter((key, *values) for pair in pairs for key, values in pair.differences.items())
    runs, context = [node for pair in pairs for node in pair], pairs[0].after.context
    options = with_known_flicker(options, context)
    grid = grid_of([node.readings for node in runs])
    everything = _BothSides(grid)
    sides = _BothSides(judged.comparable(grid, [node.context for node in runs], context, options))
    tolerances = judged.tolerances(sides.before, options, BETWEEN_MACHINES)
    found = dict(_fleet_changes(pairs, sides, tolerances, options))
    other_dispatch = any(dispatch_differs(pair.before.context, pair.after.context) for pair in pairs)
    results = []
    for name, columns in sides.columns.items():
        own = [found[column] for column in columns]
        if is_host_control(name):
            results.append(Result(name=name, verdict=Verdict.OK, changes=own, control=True))
        else:
            result = decide(name, own, (), everything.details(name), other_dispatch=other_dispatch)
            breaches = next((pair.after.breaches[name] for pair in pairs if name in pair.after.breaches), ())
            results.append(enforce.waived(revised(result, *breaches), context, options))
    if any(key.metric.counted for key in sides.moved.keys):
        typical = pairs[
            int(np.nan_to_num(np.abs(sides.moved.costs - sides.typical_move), nan=1.0).sum(axis=1).argmin())
        ]
        results = explained(results, *map(reload_counted, typical))
    nodes, problems = _node_changes(pairs, sides, everything, tolerances, options)
    problems[:0] = [
        problem for pair in pairs for problem in lost_evidence(pair.after, pair.before.coverage, options)
    ]
    for before, after in pairs:
        problems += (
            one
            for one in budget_findings(after, options)[1]
            if one.reason.facts["benchmarks"][0] not in sides.columns
        )
        if bool(before.throttles) != bool(after.throttles):
            problems.append(
                Problem.of(after.path, Cause.THROTTLED_ONCE, when="after" if after.throttles else "before")
            )
    return Upgrade(device, pairs, dict(changes.most_common()), results, nodes, problems)


def _fleet_changes(
    pairs: Sequence[RunPair], sides: _BothSides, tolerances: Floats, options: Options
) -> Iterator[tuple[int, Change]]:
    """By column: the typical GPU's change."""
    moved, gpus = sides.moved, np.isfinite(sides.moved.costs).sum(axis=0).tolist()
    noisy = [column for column, key in enumerate(moved.keys) if not key.metric.is_steady]
    found = common_changes(moved.costs[:, noisy], moved.errors[:, noisy]) if noisy else []
    believed = discoveries([one.p_value() for one in found], options.policy.false_alarm_rate)
    estimates = dict(zip(noisy, zip(found, believed, strict=True), strict=True))
    for column, key in enumerate(moved.keys):
        level, tolerance = float(sides.level[column]), float(tolerances[column])
        old, new = key.metric.value(level), key.metric.value(level + sides.typical_move[column])
        unsteady = min(k.COUNT_SCATTERS * float(np.nanmedian(moved.errors[:, column])), k.CLEARLY_BEYOND)
        change = steady_change(key.metric, old, new, tolerance, unsteady)
        change = replace(change, main=options.is_main(*key), samples=gpus[column])
        if column in estimates:
            size, significant = estimates[column]
            some_sign = size.p_value() < k.UPGRADE_SIGN and not significant
            change = replace(
                change,
                size=size.value,
                limit=None,
                interval=size.interval,
                p_value=size.p_value(),
                significant=significant,
                reach=max(size.interval[1], tolerance),
                precise=not (some_sign and size.value > tolerance),
                reason=Reason(Cause.UNPROVEN)
                if some_sign and change.main and size.value > 2 * tolerance
                else None,
            )
            change = _despite_erratic_gpus(
                change, key, list(compress(pairs, np.isfinite(moved.costs[:, column])))
            )
        yield column, change


def _despite_erratic_gpus(change: Change, key: Key, pairs: Sequence[RunPair]) -> Change:
    """Where most GPUs are far slower in most of their processes, that scatter excuses nothing."""
    bound = change.tolerance + k.EVIDENCE_SIGMAS * k.PAIRED_NOISE
    erratic = ([cost - bound for cost in found] for pair in pairs if (found := _process_changes(pair, key)))
    own = filter(None, (despite_scatter(replace(change, excesses=excesses)) for excesses in erratic))
    slower = [one for one in own if one.verdict is Verdict.REGRESSED]
    return replace(change, excesses=slower[0].excesses) if 2 * len(slower) > len(pairs) else change


def _process_changes(pair: RunPair, key: Key) -> list[float]:
    """Where the later run's processes disagree: each against the earlier value, at its slowest."""
    if not ((costs := pair.after.erratic.get(key)) and (old := pair.before.readings.get(key))):
        return []
    return [cost - key.metric.cost(old.value) - k.EVIDENCE_SIGMAS * old.error for cost in costs]


def _node_changes(
    pairs: Sequence[RunPair], sides: _BothSides, everything: _BothSides, tolerances: Floats, options: Options
) -> tuple[list[NodeChange], list[Problem]]:
    """Worst first, and the GPUs on which there is no verdict."""
    kept = np.array([not is_host_control(key.name) for key in sides.moved.keys], bool)
    grid = sides.moved.only(kept)

    def as_its_own(row: int, key: Key, change: Change) -> Change:
        """A GPU that only missed the others' speed-up has not slowed down."""
        old, new = (node.readings[key].value for node in pairs[row])
        size = key.metric.cost(new) - key.metric.cost(old)
        excesses = change.excesses if size > change.tolerance else ()
        return replace(
            change,
            old=old,
            new=new,
            size=size,
            significant=change.significant and size * change.size > 0,
            excesses=excesses,
        )

    found = Stragglers(
        Ranking(grid, tolerances[kept], options.policy.false_alarm_rate),
        [pair.after for pair in pairs],
        lambda row, key: _process_changes(pairs[row], key),
        lambda row, name: everything.details(name, row),
        options,
        as_its_own,
    )
    is_timed = np.array([not key.metric.is_steady for key in grid.keys], bool)
    is_ratio = np.array([not key.metric.offset for key in grid.keys], bool)
    changes, problems = list[NodeChange](), list[Problem]()
    for pair, own, results in zip(pairs, grid.costs, found.results(), strict=True):
        slow = [result for result in results if result.verdict is Verdict.REGRESSED]
        if slow and sum(bool(change.slow) for change in changes) < MOST_EXPLAINED:
            slow = explained(slow, *map(reload_counted, pair))
        problems += (
            [] if slow else (Problem(pair.after.path, reason) for reason in obstacles(results, options))
        )
        if np.isfinite(own := np.where(is_ratio, own, np.nan)).any():
            worst = grid.keys[int(np.nanargmax(own))], as_change(np.nanmax(own))
            overall = np.nanmean(own[is_timed] if np.isfinite(own[is_timed]).any() else own)
            changes.append(NodeChange(pair.after, math.expm1(overall), worst, slow))
        elif not pair.after.shortfalls:
            problems.append(Problem.of(pair.after.path, Cause.NOTHING_COMPARED))
    return sorted(changes, key=lambda one: (not one.slow, -one.overall)), problems
