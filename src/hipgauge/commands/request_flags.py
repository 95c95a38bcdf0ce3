"""The command-line options of the commands that measure."""

import argparse
from typing import TextIO

from hipgauge.commands.flags import pattern, seconds
from hipgauge.errors import InputError
from hipgauge.measure.bench import Bench
from hipgauge.measure.locate import PLATFORMS, find_program
from hipgauge.measure.request import Request
from hipgauge.summary import vitals

_RESERVED = (
    "--benchmark_out",
    "--benchmark_filter",
    "--benchmark_list_tests",
    "--only",
    "--count",
    "--suite",
    "--device",
    "--watch",
    "--lockstep",
)


def add_executable_arguments(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--platform", choices=PLATFORMS, help="sim is a simulated runtime (default: that of the GPU present)"
    )
    choice.add_argument("--bench", metavar="EXE", help="an executable to use in place of hipgauge's own")
    parser.add_argument("--device", type=int, metavar="N", help="the GPU's index (default: 0)")


def add_request_arguments(parser: argparse.ArgumentParser) -> None:
    add_executable_arguments(parser)
    parser.add_argument(
        "--suite", choices=(vitals.SUITE, "quick", "default", "full"), help="how much to measure"
    )
    parser.add_argument(
        "--filter", type=pattern, default="", metavar="RE", help="only benchmarks whose name matches"
    )
    parser.add_argument("--managed", action="store_true", help="add the managed-memory benchmarks")
    parser.add_argument("--gzip", action="store_true", help="store the results compressed")
    parser.add_argument(
        "--timeout",
        type=seconds,
        default=Request().time_limit,
        metavar="TIME",
        help="kill a process that takes longer (default: %(default)g s)",
    )
    parser.add_argument(
        "flags", nargs="*", metavar="-- FLAG", help="for the executable, such as --benchmark_repetitions=15"
    )


def request_from(args: argparse.Namespace) -> Request:
    for flag in args.flags:
        if not flag.startswith("-"):
            raise InputError(f"unexpected argument {flag!r}: flags for the executable look like --name=value")
        if flag.partition("=")[0].removesuffix("_format") in _RESERVED:
            raise InputError(f"{flag}: hipgauge sets this itself; use -o, --suite, --filter or --device")
    if args.suite == vitals.SUITE and args.filter:
        raise InputError("--suite health is judged whole, so it takes no --filter")
    return Request(
        args.suite, args.filter, args.device, args.managed, tuple(args.flags), args.timeout, args.gzip
    )


def bench_from(args: argparse.Namespace, log: TextIO) -> Bench:
    request, program = request_from(args), find_program(args.bench, args.platform)
    if program.rocm:
        print(f"Measuring the ROCm in {program.rocm}", file=log)
    return Bench(program.path, request, program.variables)
