"""Measure two or more set-ups on this machine, in turns of about a millisecond, and compare them.

A set-up is a name, then any variables, then perhaps an executable of its own. The first is the reference.
Each is stored as an ordinary run in DIR/NAME. Without --suite, --filter or --workload, the suite is quick.
Exits as diff does, and 3 if two set-ups turn out the same.
"""

import argparse
import time

from hipgauge.commands import Streams, setup_flags, verdict_flags, workload_flags
from hipgauge.commands.output import emit
from hipgauge.compare.comparison import compare_all
from hipgauge.compare.turns import Turns
from hipgauge.judge.options import Options
from hipgauge.measure.folder import require_free
from hipgauge.measure.locate import SEARCH_PATH
from hipgauge.measure.setups import Setups, Side, blaming, require_times
from hipgauge.read import load_run
from hipgauge.reports.ab import with_setups
from hipgauge.reports.diff import diff_report
from hipgauge.reports.workload import with_compared_workload

EXAMPLE = "hipgauge ab -o runs/ab --setup old --setup new LD_LIBRARY_PATH=/opt/rocm-6.4.3/lib --time 3m"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    setup_flags.add_setup_arguments(parser, budget="the budget", minutes=3)
    workload_flags.add_workload_argument(parser, measures=True)
    verdict_flags.add_verdict_arguments(parser)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    workload_flags.read_workload(args)
    began = time.monotonic()
    verdict_options = Options(paired=True, **verdict_flags.chosen(args))
    chosen = _setups(args)
    for name in chosen:
        require_free(args.folder / name)
    turns = Turns(chosen, args.folder, setup_flags.goal_from(args), verdict_options, began)
    turns.take(streams.err)

    # From disk, so that this verdict is the one that `diff --paired` gives later.
    comparisons = compare_all([load_run(args.folder / name) for name in chosen], verdict_options)
    report = diff_report(list(chosen), comparisons)
    again = ["hipgauge", "diff", "--paired", *(str(args.folder / name) for name in chosen)]
    again += verdict_flags.as_words(args)
    again += ["--workload", str(args.workload.path)] if args.workload else []
    report = with_setups(report, turns, args.precision, again)
    return emit(with_compared_workload(report, args.workload, list(chosen), comparisons), args, streams)


def _setups(args: argparse.Namespace) -> Setups:
    # Every executable is asked, so that one that cannot start fails before any folder is made.
    chosen, ours = setup_flags.setups_from(args), []
    for name, bench in chosen.items():
        with blaming(name):
            ours.append(bench.is_ours)
    if all(ours) and not args.workload:
        chosen = setup_flags.quick_by_default(chosen)
    require_times(*next(iter(chosen.items())))  # a later set-up on another kind of device is refused anyway
    for name, bench in chosen.items():
        if bench.is_ours and SEARCH_PATH in bench.environment:
            with blaming(name):
                side = Side(name, bench, bench.context)
                side.require_unmixed()
                if args.builds:
                    side.require_own_libraries()
    return {name: workload_flags.narrowed(bench, args.workload) for name, bench in chosen.items()}
