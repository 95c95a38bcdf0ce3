"""One module per command, imported only when it is asked for.

Each has a docstring for `--help`, `EXAMPLE`, `add_arguments(parser)` and `execute(args, streams)`.
"""

from dataclasses import dataclass
from typing import TextIO

from hipgauge.render.printable import encoding_of, printable

COMMANDS = {
    "run": "measure",
    "show": "print one run's measurements",
    "baseline": "learn a baseline from runs",
    "check": "gate a run against a baseline",
    "calibrate": "report the gate's false alarms and sensitivity on some runs",
    "diff": "compare two runs",
    "ab": "measure set-ups in alternation, then compare them",
    "bisect": "find the build that brought a slowdown",
    "history": "store runs in a history",
    "trend": "find steps and drift in a history",
    "fleet": "find the odd machine among many, or judge an upgrade",
    "doctor": "say whether this machine is fit to measure",
    "fail": "replace a job's last report by the cause of its failure",
}


@dataclass(frozen=True, slots=True)
class Streams:
    """Results go to `out`; progress and warnings go to `err`."""

    out: TextIO
    err: TextIO


def complain(streams: Streams, message: str) -> None:
    """Print an error. Its lines are not wrapped, so that paths and commands in it can be copied."""
    lines = (printable(line, encoding_of(streams.err)) for line in message.split("\n"))
    streams.err.write("hipgauge: " + "\n  ".join(lines) + "\n")
