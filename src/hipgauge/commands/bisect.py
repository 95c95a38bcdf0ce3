"""Find the build that brought a slowdown: compare the ends, keep the benchmarks that are slower, and halve.

Give the builds oldest first, as set-ups of ab or as folders of libraries. One that does not load, or crashes,
is stepped over. After an interrupt, the same command resumes. After an answer, it measures anew.
Exits 1 if it found a slowdown, 0 if the ends agree, and 3 if it cannot tell.
"""

import argparse
from contextlib import suppress

from hipgauge.commands import Streams, setup_flags, verdict_flags
from hipgauge.commands.output import emit
from hipgauge.compare.bisection import bisect
from hipgauge.compare.builds import Builds
from hipgauge.errors import CannotVouchError, HipgaugeError
from hipgauge.judge.options import Options
from hipgauge.measure.bench import Bench
from hipgauge.measure.child import termination_as_interrupt
from hipgauge.reports.bisect import bisect_report, step_line

EXAMPLE = "hipgauge bisect -o runs/bisect --filter '^stream/create' --builds nightly/*/lib"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    setup_flags.add_setup_arguments(parser, budget="the budget of each comparison", minutes=1)
    verdict_flags.add_verdict_arguments(parser)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    options = Options(paired=True, **verdict_flags.chosen(args))
    chosen = setup_flags.setups_from(args)
    if any(map(_is_ours, chosen.values())):
        chosen = setup_flags.quick_by_default(chosen)
    builds = Builds(chosen, args.folder, setup_flags.goal_from(args), options, streams.err)
    try:
        with termination_as_interrupt():
            found = bisect(
                list(chosen), builds.compare, lambda step: print(step_line(step), file=streams.err)
            )
    except KeyboardInterrupt:
        raise CannotVouchError(f"interrupted: the same command resumes from {args.folder}") from None
    builds.end()
    return emit(bisect_report(found, builds.caveats), args, streams)


def _is_ours(bench: Bench) -> bool:
    with suppress(HipgaugeError):  # the search steps over it
        return bench.is_ours
    return False
