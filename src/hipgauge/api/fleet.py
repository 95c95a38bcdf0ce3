from pathlib import Path

from hipgauge.api import AnyPath, Result, as_policy
from hipgauge.errors import InputError
from hipgauge.fleet.nodes import by_product, find_runs, read_nodes, repeats
from hipgauge.fleet.pairing import Snapshot, pair_up, reached
from hipgauge.fleet.survey import survey
from hipgauge.fleet.upgrade import judge_upgrade
from hipgauge.policy import Policy
from hipgauge.policy.limits import Limits
from hipgauge.render.report import Report
from hipgauge.reports.fleet import spelled
from hipgauge.reports.survey import survey_report
from hipgauge.reports.upgrade import upgrade_report

TOLERANCE = 0.05


def fleet(
    *runs: AnyPath,
    before: AnyPath | None = None,
    after: AnyPath | None = None,
    policy: Policy | AnyPath | None = None,
    tolerance: float | None = None,
    assume_upgraded: bool = False,
) -> Result:
    """Name the odd GPUs among these runs, or judge an upgrade from the folders `before` and `after`."""
    limits = Limits(TOLERANCE, tolerance, as_policy(policy))
    if runs and not (before or after or assume_upgraded):
        return Result(_survey(list(map(Path, runs)), limits))
    if before and after and not runs:
        return Result(_upgrade(Path(before), Path(after), limits, assume_upgraded=assume_upgraded))
    raise InputError("name either some runs, or both --before and --after")


def _survey(paths: list[Path], limits: Limits) -> Report:
    nodes, problems = read_nodes(run for path in paths for run in find_runs(path))
    if not nodes:
        first = spelled(problems[0])
        raise InputError(f"no run could be read. {first['path']}: {first['detail']}")
    surveys = [survey(device, group, limits) for device, group in by_product(nodes).items()]
    repeated = [f"{problem.path} is from the same GPU as {problem.facts[0]}" for problem in repeats(nodes)]
    return survey_report(surveys, problems, [*limits.warnings, *repeated])


def _upgrade(old: Path, new: Path, limits: Limits, *, assume_upgraded: bool) -> Report:
    for folder in (old, new):
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder")
    before, after = (Snapshot(one, *read_nodes(find_runs(one, loose_files=True))) for one in (old, new))
    pairs, unpaired = pair_up(before, after)
    problems, upgrades = [*before.problems, *after.problems, *unpaired], []
    by_path = {pair.after.path: pair for pair in pairs}
    for device, nodes in by_product(pair.after for pair in pairs).items():
        group = [by_path[node.path] for node in nodes]
        upgraded, waiting = (group, []) if assume_upgraded else reached(group)
        upgrades.append(judge_upgrade(device, upgraded, limits))
        problems += waiting
    return upgrade_report(upgrades, problems, limits.warnings, limits.policy.blind_share)
