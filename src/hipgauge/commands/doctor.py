"""Say whether this machine is fit to measure, and what it lacks. It only reads, and changes no setting.

Exits 3 if there is no GPU or no runtime, or if something would distort timing.
"""

import argparse
from collections.abc import Iterator

from hipgauge.baseline.find import NoBaselineError, find_baseline
from hipgauge.commands import Streams, request_flags
from hipgauge.commands.output import add_format_arguments, emit
from hipgauge.errors import ExitCode
from hipgauge.measure.bench import Bench
from hipgauge.measure.locate import find_program, prefix_of
from hipgauge.measure.request import Request
from hipgauge.reports.doctor import doctor_report

EXAMPLE = "hipgauge doctor --device 1"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    request_flags.add_executable_arguments(parser)
    parser.add_argument(
        "--prefix",
        action="store_true",
        help="only print the folder that has the platform's executable, CMake package and examples",
    )
    add_format_arguments(parser, junit=False)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    if args.prefix:
        print(prefix_of(args.platform), file=streams.out)
        return ExitCode.PASS
    program = find_program(args.bench, args.platform)
    bench = Bench(program.path, Request(device=args.device), program.variables)
    return emit(doctor_report(bench.path, bench.context, list(_missing(bench))), args, streams)


def _missing(bench: Bench) -> Iterator[str]:
    """What a complete verdict needs, but measuring does not."""
    if cause := bench.why_not_counting:
        yield f"work cannot be counted, so only times are judged: {cause}"
    try:
        find_baseline(bench.context)
    except NoBaselineError as error:
        yield f"{error}. To learn one: hipgauge run -o runs/first && hipgauge baseline runs/first"
