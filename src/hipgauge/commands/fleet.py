"""Name the odd GPUs among many, or with --before and --after, judge an upgrade across all of them.

Give one run for each GPU. A folder of runs, however nested, stands for all of them. Exits 1 on an outlier or
a slowdown, and 3 if a GPU is missing, unreadable, incomplete, alone of its kind or not yet upgraded.
An upgrade's report opens with its sign-off: go, no-go or cannot tell.
"""

import argparse
from pathlib import Path

from hipgauge.api.fleet import fleet
from hipgauge.commands import Streams
from hipgauge.commands.limit_flags import LIMITS, add_limit_arguments
from hipgauge.commands.output import add_format_arguments, emit
from hipgauge.commands.workload_flags import add_workload_argument
from hipgauge.judge.options import BETWEEN_MACHINES

EXAMPLE = "hipgauge fleet --before runs/rocm-6.4 --after runs/rocm-7.0"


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
    add_workload_argument(parser)
    add_limit_arguments(parser, f"{BETWEEN_MACHINES:.0%}")
    add_format_arguments(parser, junit=True, hostlist=True)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    keys = ("before", "after", "assume_upgraded", "workload", *LIMITS)
    return emit(fleet(*args.runs, **{key: getattr(args, key) for key in keys}).report, args, streams)
