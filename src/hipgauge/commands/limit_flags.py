"""The command-line options that `trend` and `fleet` share."""

import argparse
from pathlib import Path

from hipgauge.commands.flags import add_filter_argument, add_work_tolerance_argument, fraction

LIMITS = ("policy", "tolerance", "work_tolerance", "filter")
"""As keywords of the Python API."""


def add_limit_arguments(parser: argparse.ArgumentParser, default: str, *, filtered: bool = True) -> None:
    parser.add_argument("--policy", type=Path, metavar="FILE", help="tolerances, metrics and waivers")
    text = f"the smallest change that matters (default: the policy's, else {default})"
    parser.add_argument("--tolerance", type=fraction, metavar="N%", help=text.replace("%", "%%"))
    add_work_tolerance_argument(parser)
    if filtered:
        add_filter_argument(parser)
