"""Find the steps and the slow drift in a history, for each benchmark on each device.

`--format html` writes a dashboard. The exit code is 0 without `--check`. With it, a slowdown that has
not been accepted (see `history accept`), waived or undone gives 1. Too few runs, or a latest run that
failed or lacks measurements, gives 3.
"""

import argparse
from pathlib import Path

from hipgauge.api.trend import trend
from hipgauge.commands import Streams
from hipgauge.commands.flags import count, seconds
from hipgauge.commands.limit_flags import LIMITS, add_limit_arguments
from hipgauge.commands.output import add_format_arguments, emit
from hipgauge.judge.options import ON_ONE_MACHINE

EXAMPLE = "hipgauge trend --db history.db --format html --output public/index.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--db", type=Path, required=True, metavar="FILE", help="the history")
    parser.add_argument("--device", help="only this one, such as sm_90/nvidia-h200")
    parser.add_argument("--last", type=count, metavar="N", help="only the last N runs of each device")
    parser.add_argument(
        "--check", action="store_true", help="exit 1 on an open slowdown, 3 if it cannot tell"
    )
    parser.add_argument("--since", metavar="RUN", help="list only what did not yet show at this stored run")
    parser.add_argument(
        "--max-age", type=seconds, metavar="TIME", help="exit 3 if a device's latest run is older, such as 2d"
    )
    add_limit_arguments(parser, f"{ON_ONE_MACHINE:.0%}")
    add_format_arguments(parser, junit=True)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    options = {key: getattr(args, key) for key in (*LIMITS, "device", "last", "check", "since", "max_age")}
    return emit(trend(args.db, **options, plots=args.format == "html").report, args, streams)
