"""The command line: picks a command, runs it, and turns its failures into exit codes."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from hipgauge import __version__
from hipgauge.commands import COMMANDS, Streams
from hipgauge.errors import ExitCode, HipgaugeError


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hipgauge", description="Measure what the HIP runtime costs.")
    parser.add_argument("--version", action="version", version=f"hipgauge {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if name == chosen:
            module = import_module(f"hipgauge.commands.{name}")
            command.description = module.__doc__
            command.epilog = f"example:\n  {module.EXAMPLE}"
            command.set_defaults(execute=module.execute)
            module.add_arguments(command)
    return parser


def main(argv: Sequence[str], streams: Streams) -> int:
    args = _parser(argv[0] if argv else None).parse_args(argv)
    try:
        return ExitCode(args.execute(args, streams))
    except HipgaugeError as error:
        print(f"hipgauge: {error}", file=streams.err)
        return error.exit_code


def entry_point() -> NoReturn:
    sys.exit(main(sys.argv[1:], Streams(sys.stdout, sys.stderr)))
