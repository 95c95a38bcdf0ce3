"""Name the odd GPUs among many, or with --before and --after, judge an upgrade across all of them.

Give one run for each GPU. A folder of runs, however nested, stands for all of them. Exits 1 on an outlier or
a slowdown, and 3 if a GPU is missing, unreadable, incomplete or not yet upgraded.
"""

import argparse
from pathlib import Path

from hipgauge.commands import Streams
from hipgauge.commands.flags import add_limit_arguments, limits_from
from hipgauge.commands.output import add_format_arguments, emit
from hipgauge.errors import InputError
from hipgauge.fleet.nodes import by_product, find_runs, read_nodes, repeats
from hipgauge.fleet.pairing import Side, pair_up, reached
from hipgauge.fleet.survey import survey
from hipgauge.fleet.upgrade import judge_upgrade
from hipgauge.policy.limits import Limits
from hipgauge.render.report import Report
from hipgauge.reports.survey import survey_report
from hipgauge.reports.upgrade import upgrade_report

EXAMPLE = "hipgauge fleet --before runs/rocm-6.4 --after runs/rocm-7.0"

TOLERANCE = 0.05


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", type=Path, nargs="*", metavar="RUN", help="a run, or a folder of runs")
    upgrade = parser.add_argument_group("upgrade")
    upgrade.add_argument("--before", type=Path, metavar="DIR", help="the runs from before")
    upgrade.add_argument("--after", type=Path, metavar="DIR", help="the runs from after")
    upgrade.add_argument(
        "--assume-upgraded",
        action="store_true",
        help="for a change that no fingerprint shows, as in the BIOS",
    )
    add_limit_arguments(parser, TOLERANCE)
    add_format_arguments(parser, junit=True)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    limits = limits_from(args, TOLERANCE)
    if args.runs and not (args.before or args.after or args.assume_upgraded):
        report = _survey(args.runs, limits)
    elif args.before and args.after and not args.runs:
        report = _upgrade(args.before, args.after, limits, assume_upgraded=args.assume_upgraded)
    else:
        raise InputError("name either some runs, or both --before and --after")
    return emit(report, args, streams)


def _survey(paths: list[Path], limits: Limits) -> Report:
    nodes, problems = read_nodes(run for path in paths for run in find_runs(path))
    if not nodes:
        raise InputError(f"no run could be read. {problems[0].path}: {problems[0].detail}")
    surveys = [survey(device, group, limits) for device, group in by_product(nodes).items()]
    repeated = [f"{problem.path} is from {problem.detail}" for problem in repeats(nodes)]
    return survey_report(surveys, problems, [*limits.warnings, *repeated])


def _upgrade(old: Path, new: Path, limits: Limits, *, assume_upgraded: bool) -> Report:
    for folder in (old, new):
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder")
    before, after = (Side(one, *read_nodes(find_runs(one, loose_files=True))) for one in (old, new))
    pairs, unpaired = pair_up(before, after)
    problems, upgrades = [*before.problems, *after.problems, *unpaired], []
    by_path = {pair.after.path: pair for pair in pairs}
    for device, nodes in by_product(pair.after for pair in pairs).items():
        group = [by_path[node.path] for node in nodes]
        upgraded, waiting = (group, []) if assume_upgraded else reached(group)
        upgrades.append(judge_upgrade(device, upgraded, limits))
        problems += waiting
    return upgrade_report(upgrades, problems, limits.warnings, limits.policy.blind_share)
