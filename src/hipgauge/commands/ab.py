"""Measure two or more set-ups on this machine, in turns of about a millisecond, and compare them.

A set-up is a name, then any variables, then perhaps an executable of its own. The first is the reference.
Each is stored as an ordinary run in DIR/NAME. Without --suite, --filter or --workload, the suite is quick.
On an emulated GPU it only counts. Exits as diff does, and 3 if two set-ups turn out the same.
"""

import argparse
import time

from hipgauge.commands import Streams, setup_flags, verdict_flags, workload_flags
from hipgauge.commands.output import emit
from hipgauge.compare.comparison import compare_all
from hipgauge.compare.turns import Turns
from hipgauge.errors import CannotVouchError, InputError
from hipgauge.judge.options import Options
from hipgauge.measure.folder import require_free
from hipgauge.measure.locate import SEARCH_PATH
from hipgauge.measure.record import record_run
from hipgauge.measure.setups import Setups, Side, blaming, sameness
from hipgauge.read import load_run
from hipgauge.reports.ab import with_setups, with_turns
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
    if next(iter(chosen.values())).emulator:  # a later set-up on another kind of device is refused anyway
        turns, sides = None, _only_count(chosen, args, streams)
    else:
        turns = Turns(chosen, args.folder, setup_flags.goal_from(args), verdict_options, began)
        turns.take(streams.err)
        sides = turns.sides()

    # From disk, so that this verdict is the one that `diff --paired` gives later.
    comparisons = compare_all([load_run(args.folder / name) for name in chosen], verdict_options)
    again = ["hipgauge", "diff", "--paired", *(str(args.folder / name) for name in chosen)]
    again += verdict_flags.as_words(args)
    again += ["--workload", str(args.workload.path)] if args.workload else []
    report = with_setups(diff_report(list(chosen), comparisons), sides, again)
    report = with_turns(report, turns, args.precision) if turns else report
    return emit(with_compared_workload(report, args.workload, list(chosen), comparisons), args, streams)


def _only_count(chosen: Setups, args: argparse.Namespace, streams: Streams) -> list[Side]:
    """An emulated GPU has no times, so there are no turns to take."""
    if args.no_work:
        raise InputError("--no-work: the GPU is emulated, so only work can be measured")
    sides = [Side(name, bench, bench.context) for name, bench in chosen.items()]
    if not args.allow_same and (cause := sameness(sides)):
        raise CannotVouchError(cause)
    for side in sides:
        record_run(side.bench, args.folder / side.name, 0, streams.err, counted=None)
    return sides


def _setups(args: argparse.Namespace) -> Setups:
    # Every executable is asked, so that one that cannot start fails before any folder is made.
    chosen, ours = setup_flags.setups_from(args), []
    for name, bench in chosen.items():
        with blaming(name):
            ours.append(bench.is_ours)
    if all(ours) and not args.workload:
        chosen = setup_flags.quick_by_default(chosen)
    for name, bench in chosen.items():
        if bench.is_ours and SEARCH_PATH in bench.environment:
            with blaming(name):
                side = Side(name, bench, bench.context)
                side.require_unmixed()
                if args.builds:
                    side.require_own_libraries()
    return {name: workload_flags.narrowed(bench, args.workload) for name, bench in chosen.items()}
