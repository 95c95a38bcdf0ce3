"""Print one run's measurements, its stalls and leaks, and the sizes at which time jumps.

Exits 3 if a benchmark failed or the run is cut short.
"""

import argparse
from pathlib import Path

from hipgauge.api import Response
from hipgauge.api.node import each_gpu
from hipgauge.commands import Streams
from hipgauge.commands.flags import add_filter_argument
from hipgauge.commands.output import add_format_arguments, emit
from hipgauge.errors import InputError
from hipgauge.model import Run, passes_filter
from hipgauge.reports.show import overview

EXAMPLE = "hipgauge show runs/today --filter memcpy/h2d --format html --output copies.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "run", type=Path, metavar="RUN", help="a run's or a node's folder, or one result file"
    )
    add_filter_argument(parser)
    add_format_arguments(parser, junit=False, trees=True)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    result = each_gpu(lambda run: Response(overview(_narrowed(run, args.filter))), args.run)
    return emit(result.report, args, streams)


def _narrowed(run: Run, wanted: str) -> Run:
    if not wanted:
        return run
    names = {name for name in run.names if passes_filter(wanted, name)}
    if not names:
        raise InputError(f"{run.path}: --filter {wanted} matches none of {len(run.names)} benchmarks")
    return run.only(names)
