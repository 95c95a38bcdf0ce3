"""For a job that fails before it can measure: replace its last report by the cause, and exit 3.

Unlike `rm`, this spares a history, a baseline or a run that was named as the report by mistake.
"""

import argparse

from hipgauge.commands import Streams
from hipgauge.commands.output import add_format_arguments
from hipgauge.errors import CannotVouchError

EXAMPLE = "make || hipgauge fail 'the runtime does not build' --output gate.prom"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cause", metavar="CAUSE", help="what went wrong")
    add_format_arguments(parser, junit=True)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    raise CannotVouchError(args.cause)  # any command that ends in an error has its report replaced
