"""Say whether this machine is fit to measure. It only reads, and changes no setting.

Exits 3 if there is no GPU, or if something would distort timing.
"""

import argparse

from hipgauge.commands import Streams, request_flags
from hipgauge.commands.output import add_format_arguments, emit
from hipgauge.measure.bench import Bench
from hipgauge.measure.locate import find_executable
from hipgauge.measure.request import Request
from hipgauge.reports.doctor import doctor_report

EXAMPLE = "hipgauge doctor --device 1"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    request_flags.add_executable_arguments(parser)
    add_format_arguments(parser, junit=False)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    bench = Bench(find_executable(args.bench), Request(device=args.device))
    return emit(doctor_report(bench.path, bench.context), args, streams)
