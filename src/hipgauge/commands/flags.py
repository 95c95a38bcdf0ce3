"""The flags that several commands share, and how their values are read."""

import argparse
import math
import re
from typing import Any, Protocol

from hipgauge.metric import WORK_TOLERANCE
from hipgauge.model import passes_filter
from hipgauge.policy import values


class FlagGroup(Protocol):
    """A parser, or a group of its flags. argparse has no public name for both."""

    def add_argument(self, *names: str, **options: Any) -> object: ...


def fraction(text: str) -> float:
    try:
        return values.fraction(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{text!r}: {error}") from error


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def seconds(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?(s|m|min|h|d)?", text)
    if not match or not 0 < float(match[1]) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a duration such as 90, 90s, 3m, 1h or 2d")
    return float(match[1]) * {"m": 60, "min": 60, "h": 3600, "d": 86400}.get(match[2], 1)


def add_filter_argument(parser: argparse.ArgumentParser) -> None:
    text = "only benchmarks that match (-RE: that do not)"
    parser.add_argument("--filter", type=pattern, default="", metavar="RE", help=text)


def add_work_tolerance_argument(parser: FlagGroup) -> None:
    text = f"the least more work that matters (default: the policy's, else {WORK_TOLERANCE:.0%}%)"
    parser.add_argument("--work-tolerance", type=fraction, metavar="SHARE", help=text)


def pattern(text: str) -> str:
    try:
        passes_filter(text, "")
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is not a regular expression: {error}") from error
    return text
