"""Print one run's figures, the sizes at which time jumps, and what may have distorted them.

Exits 3 if a benchmark failed or the run is cut short.
"""

import argparse
from pathlib import Path

from hipgauge.commands import Streams
from hipgauge.commands.flags import add_filter_argument
from hipgauge.commands.output import add_format_arguments, emit
from hipgauge.errors import InputError
from hipgauge.model import Run, passes_filter
from hipgauge.read import load_run
from hipgauge.reports.show import overview

EXAMPLE = "hipgauge show runs/today --filter memcpy/h2d --format html --output copies.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a run's folder, or one result file")
    add_filter_argument(parser)
    add_format_arguments(parser, junit=False)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    run = load_run(args.run)
    if args.filter:
        run = _narrowed(run, args.filter)
    return emit(overview(run), args, streams)


def _narrowed(run: Run, wanted: str) -> Run:
    names = {name for name in run.names if passes_filter(wanted, name)}
    if not names:
        raise InputError(f"{run.path}: --filter {wanted} matches none of {len(run.names)} benchmarks")
    return run.only(names)
