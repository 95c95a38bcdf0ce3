"""Measure two or more set-ups on this machine, in short turns in balanced random order, and compare them.

A set-up is a name, then any variables, then perhaps an executable of its own. The first is the reference.
Each is stored as an ordinary run in DIR/NAME. Without --suite or --filter, the suite is quick.
Exits as diff does, and 3 if two set-ups turn out the same.
"""

import argparse
import random
import time
from dataclasses import replace
from pathlib import Path

from hipgauge.commands import Streams, request_flags, verdict_flags
from hipgauge.commands.flags import fraction, seconds
from hipgauge.commands.output import emit
from hipgauge.compare.comparison import DiffOptions
from hipgauge.compare.judge import compare_all
from hipgauge.compare.turns import Goal, Turns
from hipgauge.measure import setups
from hipgauge.measure.folder import require_free
from hipgauge.read import load_run
from hipgauge.reports.ab import with_setups
from hipgauge.reports.diff import diff_report

EXAMPLE = "hipgauge ab -o runs/ab --setup old --setup new LD_LIBRARY_PATH=/opt/rocm-6.4.3/lib --time 3m"

_MEASURING_SHARE = 0.97
"""The rest of the time is for reading the runs back and reporting."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", dest="folder", type=Path, required=True, metavar="DIR", help="for the runs")
    parser.add_argument(
        "--setup",
        nargs="+",
        action="append",
        required=True,
        metavar=("NAME", "VAR=VALUE|EXE"),
        help="a set-up; give two or more",
    )
    parser.add_argument(
        "--time", type=seconds, default=180.0, help="the budget, such as 90s or 5m (default: 3m)"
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
    request_flags.add_request_arguments(parser)
    verdict_flags.add_verdict_arguments(parser)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    goal = Goal(args.precision, time.monotonic() + args.time * _MEASURING_SHARE, args.allow_same)
    verdict_options = DiffOptions(paired=True, **verdict_flags.chosen(args))
    chosen = _setups(args)
    for name in chosen:
        require_free(args.folder / name)
    turns = Turns(chosen, args.folder, goal, verdict_options)
    turns.take(random.Random(args.seed), streams.err)

    # From disk, so that this verdict is the one that `diff --paired` gives later.
    comparisons = compare_all([load_run(args.folder / name) for name in chosen], verdict_options)
    report = diff_report(list(chosen), comparisons)
    again = ["hipgauge", "diff", "--paired", *(str(args.folder / name) for name in chosen)]
    again += verdict_flags.as_words(args)
    return emit(with_setups(report, turns, args.precision, again), args, streams)


def _setups(args: argparse.Namespace) -> setups.Setups:
    request = request_flags.request_from(args)
    chosen = setups.parse_setups(args.setup, args.bench, request)
    # Every executable is asked, so that one that cannot start fails before any folder is made.
    ours = [bench.is_ours for bench in chosen.values()]
    if all(ours) and request.suite is None and not request.filter:
        return setups.parse_setups(args.setup, args.bench, replace(request, suite="quick"))
    return chosen
