"""Report how the gate does on runs of unchanged code: its false alarms, and the slowdowns it would catch.

Each run is judged by a baseline of all the others, as it is and then slowed by 5, 10, 20, 30 and 50%.
"""

import argparse
from pathlib import Path

from hipgauge.commands import Streams
from hipgauge.commands.check import add_tolerance_arguments
from hipgauge.commands.output import add_format_arguments, emit
from hipgauge.gate.calibration import leave_one_out
from hipgauge.judge.options import Options
from hipgauge.policy import load_policy
from hipgauge.read.node import load_all
from hipgauge.reports.calibrate import calibration_report

EXAMPLE = "hipgauge calibrate runs/night-*"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="+", type=Path, metavar="RUN", help="two or more, from one kind of device"
    )
    add_tolerance_arguments(parser)
    add_format_arguments(parser, junit=False)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    options = Options(
        load_policy(args.policy), args.tolerance, args.work_tolerance, controls=not args.no_controls
    )
    runs = load_all(args.runs)
    warnings: list[str] = []
    outcomes = leave_one_out(runs, options, warnings.append)
    return emit(calibration_report(outcomes, runs, warnings), args, streams)
