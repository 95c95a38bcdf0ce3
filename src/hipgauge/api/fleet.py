from collections.abc import Iterator, Sequence
from pathlib import Path

from hipgauge.api import AnyPath, Response, as_policy, as_profile
from hipgauge.errors import InputError
from hipgauge.fleet.nodes import Snapshot, by_product, idle_budgets, read_nodes
from hipgauge.fleet.pairing import SnapshotFolder, pair_up, reached
from hipgauge.fleet.sign_off import judge_without_sick_nodes, sign_off
from hipgauge.fleet.survey import survey
from hipgauge.fleet.upgrade import Upgrade
from hipgauge.judge import enforce
from hipgauge.judge.decide import conclude, worst_of
from hipgauge.judge.evidence import about_the_run
from hipgauge.judge.options import Options
from hipgauge.policy import Policy
from hipgauge.reasons import Cause, Reason
from hipgauge.render.report import Report
from hipgauge.reports.fleet import reading_warnings, spelled
from hipgauge.reports.survey import survey_report
from hipgauge.reports.upgrade import upgrade_report
from hipgauge.workload import Profile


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
) -> Response:
    """Name the odd GPUs among these runs, or judge an upgrade from the folders `before` and `after`."""
    options = Options(as_policy(policy), tolerance, work_tolerance, filter=filter)
    if workload and not (before and after):
        raise InputError("--workload prices an upgrade: give --before and --after")
    if runs and not (before or after or assume_upgraded):
        return Response(_survey(list(map(Path, runs)), options))
    if before and after and not runs:
        return Response(
            _upgrade(
                Path(before), Path(after), options, as_profile(workload), assume_upgraded=assume_upgraded
            )
        )
    raise InputError("name either some runs, or both --before and --after")


def _read(paths: list[Path], options: Options, *, loose_files: bool = False) -> Snapshot:
    found = read_nodes(paths, options, loose_files=loose_files)
    if all(problem.reason.cause is Cause.FILTERED for problem in found.problems):
        options.require_match(name for node in found.nodes for name in node.coverage.benchmarks)
    return found


def _survey(paths: list[Path], options: Options) -> Report:
    found = _read(paths, options)
    if not found.nodes:
        first = (
            spelled(found.problems[0])
            if found.problems
            else {"path": str(paths[0]), "detail": "holds no results"}
        )
        raise InputError("no run could be read. {path}: {detail}".format(**first))
    surveys = [survey(device, group, options) for device, group in by_product(found.nodes).items()]
    problems = [*found.problems, *(problem for one in surveys for problem in one.problems)]
    reasons = [
        *(problem.reason for problem in problems),
        *enforce.expired_waivers(found.nodes[0].context, options),
        *idle_budgets(found.nodes),
    ]
    conclusion = worst_of([one.conclusion for one in surveys], reasons)
    return survey_report(paths, surveys, problems, conclusion, list(reading_warnings(found)))


def _upgrade(
    old: Path, new: Path, options: Options, profile: Profile | None, *, assume_upgraded: bool
) -> Report:
    for folder in (old, new):
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder")
    found = [_read([folder], options, loose_files=True) for folder in (old, new)]
    before, after = (SnapshotFolder(folder, *one[:2]) for folder, one in zip((old, new), found, strict=True))
    pairs, unpaired = pair_up(before, after)
    problems, upgrades = [*before.problems, *after.problems, *unpaired], []
    by_path = {pair.after.path: pair for pair in pairs}
    for device, nodes in by_product([pair.after for pair in pairs]).items():
        group = [by_path[node.path] for node in nodes]
        upgraded, waiting = (group, []) if assume_upgraded else reached(group)
        upgrades.append(judge_without_sick_nodes(device, upgraded, options))
        problems += waiting
    problems += (problem for upgrade in upgrades for problem in upgrade.problems)
    fleet_wide = conclude(
        [result for upgrade in upgrades for result in upgrade.results],
        [*_reasons(upgrades, options), *idle_budgets(after.nodes)],
        options,
    )
    conclusion = worst_of([fleet_wide], [problem.reason for problem in problems])
    outcome = conclusion, sign_off(upgrades, problems, fleet_wide.doubts)
    return upgrade_report(
        (before, after), upgrades, problems, outcome, list(reading_warnings(*found)), profile
    )


def _reasons(upgrades: Sequence[Upgrade], options: Options) -> Iterator[Reason]:
    for upgrade in upgrades:
        before, after = upgrade.pairs[0]
        yield from about_the_run(before.coverage, after.coverage, options)
        yield from enforce.expired_waivers(after.context, options)
        if any(change.slow for change in upgrade.nodes):
            yield Reason(Cause.FARED_WORSE)
