"""The command-line options that `ab` and `bisect` share."""

import argparse
from dataclasses import replace
from pathlib import Path

from hipgauge.commands import request_flags
from hipgauge.commands.flags import fraction, seconds
from hipgauge.compare.turns import Goal
from hipgauge.measure import setups

_MEASURING_SHARE = 0.97
"""The rest of the time is for reading the runs back and reporting."""


def add_setup_arguments(parser: argparse.ArgumentParser, *, budget: str, minutes: int) -> None:
    parser.add_argument("-o", dest="folder", type=Path, required=True, metavar="DIR", help="for the runs")
    sides = parser.add_mutually_exclusive_group(required=True)
    sides.add_argument(
        "--setup",
        nargs="+",
        action="append",
        metavar=("NAME", "VAR=VALUE|EXE"),
        help="a set-up; give two or more",
    )
    sides.add_argument(
        "--builds",
        nargs="+",
        action="extend",
        type=Path,
        metavar="FOLDER",
        help="a set-up for each folder of libraries, ROCm installation, or conda or Python environment",
    )
    parser.add_argument(
        "--time",
        type=seconds,
        default=60.0 * minutes,
        help=f"{budget}, such as 90s or 5m (default: {minutes}m)",
    )
    parser.add_argument(
        "--precision",
        type=fraction,
        default=0.01,
        metavar="SHARE",
        help="stop measuring a benchmark when its interval is within this much (default: 1%%)",
    )
    parser.add_argument("--allow-same", action="store_true", help="compare set-ups that turn out the same")
    parser.add_argument("--seed", type=int, metavar="N", help="repeat the same order of turns")
    parser.add_argument("--no-lockstep", action="store_true", help="start a fresh process for every turn")
    parser.add_argument("--no-work", action="store_true", help="do not count the work that explains a change")
    request_flags.add_request_arguments(parser)


def setups_from(args: argparse.Namespace) -> setups.Setups:
    request = request_flags.request_from(args)
    given = args.setup or setups.for_builds(args.builds)
    return setups.parse_setups(given, args.bench, args.platform, request)


def quick_by_default(chosen: setups.Setups) -> setups.Setups:
    """For executables that are known to have suites."""
    return {
        name: bench
        if bench.request.suite or bench.request.filter
        else replace(bench, request=replace(bench.request, suite="quick"))
        for name, bench in chosen.items()
    }


def goal_from(args: argparse.Namespace) -> Goal:
    return Goal(
        args.precision,
        args.time * _MEASURING_SHARE,
        allow_same=args.allow_same,
        lockstep=not args.no_lockstep,
        work=not args.no_work,
        seed=args.seed,
    )
