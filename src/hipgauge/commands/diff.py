"""Compare two runs, or two result files of any Google Benchmark suite, with an interval for each change.

Three or more give a matrix against the first. Exits 1 if something got slower, and 3 if it cannot vouch.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hipgauge.commands import Streams, verdict_flags
from hipgauge.commands.flags import fraction
from hipgauge.commands.output import emit
from hipgauge.compare.evidence import RUN_NOISE
from hipgauge.compare.judge import compare_all
from hipgauge.errors import InputError
from hipgauge.read import load_run
from hipgauge.reports.diff import build_report

EXAMPLE = "hipgauge diff runs/rocm-6.4 runs/rocm-7.2 --format html --output diff.html"

_LONGEST_LABEL = 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD", help="a run, or one result file")
    parser.add_argument("new", type=Path, nargs="+", metavar="NEW", help="one or more to set against it")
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
    verdict_flags.add_verdict_arguments(parser)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    if args.paired and (args.baseline or args.run_noise is not None):
        raise InputError(
            "pairs cancel the noise between runs, so --paired takes no --baseline or --run-noise"
        )
    options = replace(
        verdict_flags.options_from(args, paired=args.paired),
        controls=not args.no_controls,
        run_noise=args.run_noise,
        baseline=args.baseline,
    )
    paths = [args.old, *args.new]
    comparisons = compare_all([load_run(path) for path in paths], options)
    return emit(build_report(_labels(paths), comparisons, charts=args.format == "html"), args, streams)


def _labels(paths: Sequence[Path]) -> list[str]:
    """Column heads: the runs' own names where those are short and tell them apart."""
    names = [path.name for path in paths]
    if len(set(names)) == len(paths) and all(0 < len(name) <= _LONGEST_LABEL for name in names):
        return names
    return ["old", "new"] if len(paths) == 2 else [f"run {n}" for n in range(1, len(paths) + 1)]
