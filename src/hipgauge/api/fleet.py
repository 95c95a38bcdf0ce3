from pathlib import Path

from hipgauge.api import AnyPath, Result, as_policy, as_profile
from hipgauge.errors import InputError
from hipgauge.fleet.nodes import Snapshot, by_product, read_nodes
from hipgauge.fleet.pairing import SnapshotFolder, pair_up, reached
from hipgauge.fleet.sign_off import judge_without_sick_nodes
from hipgauge.fleet.survey import survey
from hipgauge.policy import Policy
from hipgauge.policy.limits import Limits
from hipgauge.render.report import Report
from hipgauge.reports.fleet import reading_warnings, spelled
from hipgauge.reports.survey import survey_report
from hipgauge.reports.upgrade import upgrade_report
from hipgauge.workload import Profile

TOLERANCE = 0.05


def fleet(
    *runs: AnyPath,
    before: AnyPath | None = None,
    after: AnyPath | None = None,
    policy: Policy | AnyPath | None = None,
    tolerance: float | None = None,
    work_tolerance: float | None = None,
    filter: str = "",
    assume_upgraded: bool = False,
    workload: Profile | AnyPath | None = None,
) -> Result:
    """Name the odd GPUs among these runs, or judge an upgrade from the folders `before` and `after`."""
    limits = Limits(TOLERANCE, tolerance, as_policy(policy), work_tolerance, filter)
    if workload and not (before and after):
        raise InputError("--workload prices an upgrade: give --before and --after")
    if runs and not (before or after or assume_upgraded):
        return Result(_survey(list(map(Path, runs)), limits))
    if before and after and not runs:
        return Result(
            _upgrade(Path(before), Path(after), limits, as_profile(workload), assume_upgraded=assume_upgraded)
        )
    raise InputError("name either some runs, or both --before and --after")


def _read(paths: list[Path], limits: Limits, *, loose_files: bool = False) -> Snapshot:
    found = read_nodes(paths, limits, loose_files=loose_files)
    if all(problem.cause == "filtered" for problem in found.problems):
        limits.require_match(
            name for node in found.nodes for name in (*node.skipped, *(k.name for k in node.figures))
        )
    return found


def _survey(paths: list[Path], limits: Limits) -> Report:
    found = _read(paths, limits)
    if not found.nodes:
        first = (
            spelled(found.problems[0])
            if found.problems
            else {"path": str(paths[0]), "detail": "holds no results"}
        )
        raise InputError("no run could be read. {path}: {detail}".format(**first))
    surveys = [survey(device, group, limits) for device, group in by_product(found.nodes).items()]
    return survey_report(paths, surveys, found.problems, [*limits.warnings, *reading_warnings(found)])


def _upgrade(
    old: Path, new: Path, limits: Limits, profile: Profile | None, *, assume_upgraded: bool
) -> Report:
    for folder in (old, new):
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder")
    found = [_read([folder], limits, loose_files=True) for folder in (old, new)]
    before, after = (SnapshotFolder(folder, *one[:2]) for folder, one in zip((old, new), found, strict=True))
    pairs, unpaired = pair_up(before, after)
    problems, upgrades = [*before.problems, *after.problems, *unpaired], []
    by_path = {pair.after.path: pair for pair in pairs}
    for device, nodes in by_product([pair.after for pair in pairs]).items():
        group = [by_path[node.path] for node in nodes]
        upgraded, waiting = (group, []) if assume_upgraded else reached(group)
        upgrades.append(judge_without_sick_nodes(device, upgraded, limits))
        problems += waiting
    warnings = [*limits.warnings, *reading_warnings(*found)]
    return upgrade_report((before, after), upgrades, problems, warnings, limits.policy.blind_share, profile)
