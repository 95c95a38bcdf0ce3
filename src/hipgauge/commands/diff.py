"""Compare two runs, or two result files of any Google Benchmark suite, with an interval for each change.

Three or more give a matrix against the first. Exits 1 if something regressed, and 3 if it cannot tell.
"""

import argparse
from pathlib import Path

from hipgauge.api.diff import diff
from hipgauge.commands import Streams, verdict_flags
from hipgauge.commands.flags import add_filter_argument, fraction
from hipgauge.commands.output import emit
from hipgauge.commands.workload_flags import add_workload_argument
from hipgauge.stats.constants import RUN_NOISE

EXAMPLE = "hipgauge diff runs/rocm-6.4 runs/rocm-7.2 --format html --output diff.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD", help="a run, or one result file")
    parser.add_argument("new", type=Path, nargs="+", metavar="NEW", help="one or more to set against it")
    parser.add_argument(
        "--db", type=Path, metavar="FILE", help="take the runs from this history, by their numbers"
    )
    parser.add_argument(
        "--paired", action="store_true", help="match processes in order, as when they were measured in turns"
    )
    group = parser.add_argument_group("runs that are not paired")
    noise = group.add_mutually_exclusive_group()
    noise.add_argument(
        "--baseline",
        type=Path,
        metavar="FILE_OR_DIR",
        help="take the noise between runs from here (default: the device's committed baseline, if any)",
    )
    noise.add_argument(
        "--run-noise",
        type=fraction,
        metavar="SHARE",
        help=f"state that noise instead, as a standard deviation (with no baseline: {RUN_NOISE:.0%}%)",
    )
    group.add_argument("--no-controls", action="store_true", help="do not adjust by the host controls")
    add_filter_argument(parser)
    add_workload_argument(parser)
    verdict_flags.add_verdict_arguments(parser, trees=True)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    result = diff(
        args.old,
        *args.new,
        db=args.db,
        filter=args.filter,
        workload=args.workload,
        paired=args.paired,
        controls=not args.no_controls,
        run_noise=args.run_noise,
        baseline=args.baseline,
        **verdict_flags.chosen(args),
    )
    return emit(result.report, args, streams)
