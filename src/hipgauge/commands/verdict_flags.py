"""The command-line options that `diff` and `ab` share."""

import argparse
from pathlib import Path
from typing import Any

from hipgauge.commands.flags import add_work_tolerance_argument, fraction
from hipgauge.commands.output import add_format_arguments
from hipgauge.judge.options import FALSE_DISCOVERIES, ON_ONE_MACHINE
from hipgauge.policy import load_policy
from hipgauge.reports.reproduce import spelled_out


def add_verdict_arguments(parser: argparse.ArgumentParser, *, trees: bool = False) -> None:
    group = parser.add_argument_group("verdict")
    group.add_argument(
        "--threshold",
        "--tolerance",
        dest="tolerance",
        type=fraction,
        metavar="SHARE",
        help=f"the smallest change that matters (default: the policy's, else {ON_ONE_MACHINE:.0%}%)",
    )
    add_work_tolerance_argument(group)
    group.add_argument("--policy", type=Path, metavar="FILE", help="tolerances, metrics, budgets and waivers")
    group.add_argument("--metric", help="the time or rate to judge (default: p50, else real_time)")
    group.add_argument(
        "--false-discoveries",
        type=fraction,
        default=FALSE_DISCOVERIES,
        metavar="SHARE",
        help=f"the share of reported changes that may be chance (default: {FALSE_DISCOVERIES:.0%}%)",
    )
    group.add_argument("--strict", action="store_true", help="exit 3 if any benchmark is inconclusive")
    group.add_argument("--any-device", action="store_true", help="compare different kinds of GPU on purpose")
    add_format_arguments(parser, junit=True, trees=trees)


def chosen(args: argparse.Namespace) -> dict[str, Any]:
    """As keywords of `hipgauge.diff`."""
    keys = ("tolerance", "work_tolerance", "metric", "false_discoveries", "strict", "any_device")
    return {"policy": load_policy(args.policy), **{key: getattr(args, key) for key in keys}}


def as_words(args: argparse.Namespace) -> list[str]:
    """The flags that make another command judge alike."""
    unusual = args.false_discoveries != FALSE_DISCOVERIES
    return spelled_out(
        {
            "--threshold": args.tolerance,
            "--work-tolerance": args.work_tolerance,
            "--policy": args.policy,
            "--metric": args.metric,
            "--false-discoveries": args.false_discoveries if unusual else None,
            "--strict": args.strict,
            "--any-device": args.any_device,
        }
    )
