"""Find the steps and the slow drift in a history, for each benchmark on each device.

`--format html` writes a dashboard. The exit code is 0, unless `--check` finds a slowdown that has not been
accepted (see `history accept`), waived or undone.
"""

import argparse
from pathlib import Path

from hipgauge.api.trend import TOLERANCE, trend
from hipgauge.commands import Streams
from hipgauge.commands.flags import add_limit_arguments, count
from hipgauge.commands.output import add_format_arguments, emit

EXAMPLE = "hipgauge trend --db history.db --format html --output public/index.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--db", type=Path, required=True, metavar="FILE", help="the history")
    parser.add_argument("--device", help="only this one, such as sm_90/nvidia-h200")
    parser.add_argument("--last", type=count, metavar="N", help="only the last N runs of each device")
    parser.add_argument("--check", action="store_true", help="exit 1 on a slowdown that is still open")
    add_limit_arguments(parser, TOLERANCE)
    add_format_arguments(parser, junit=True)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    keys = ("device", "last", "tolerance", "check")
    result = trend(
        args.db, args.policy, **{key: getattr(args, key) for key in keys}, plots=args.format == "html"
    )
    return emit(result.report, args, streams)
