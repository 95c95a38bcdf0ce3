"""Find the steps and the slow drift in a history, for each benchmark on each device.

`--format html` writes a dashboard. The exit code is 0, unless `--check` finds a slowdown that has not been
accepted (see `history accept`), waived or undone.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from hipgauge.commands import Streams
from hipgauge.commands.flags import add_limit_arguments, count, limits_from
from hipgauge.commands.output import add_format_arguments, emit
from hipgauge.errors import InputError
from hipgauge.history import open_history
from hipgauge.reports.dashboard import dashboard
from hipgauge.reports.trend import report_on
from hipgauge.trend.findings import analyse
from hipgauge.trend.timeline import Timeline

EXAMPLE = "hipgauge trend --db history.db --format html --output public/index.html"

TOLERANCE = 0.03


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--db", type=Path, required=True, metavar="FILE", help="the history")
    parser.add_argument("--device", help="only this one, such as sm_90/nvidia-h200")
    parser.add_argument("--last", type=count, metavar="N", help="only the last N runs of each device")
    parser.add_argument("--check", action="store_true", help="exit 1 on a slowdown that is still open")
    add_limit_arguments(parser, TOLERANCE)
    add_format_arguments(parser, junit=True)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    limits = limits_from(args, TOLERANCE)
    trends = [analyse(timeline, limits) for timeline in _timelines(args.db, args.device, args.last)]
    report = report_on(trends, args.db, limits.warnings, check=args.check)
    return emit(dashboard(report, trends) if args.format == "html" else report, args, streams)


def _timelines(db: Path, device: str | None, last: int | None) -> list[Timeline]:
    by_device = defaultdict(list)
    with open_history(db) as history:
        for entry in history.entries(device):
            if entry.excluded is None:
                by_device[entry.device].append(entry)
        if not by_device:
            raise InputError(f"{db}: holds no runs, other than excluded ones")
        chosen = [entries[-(last or 0) :] for _, entries in sorted(by_device.items())]
        return [Timeline(entries, history.grid(entries)) for entries in chosen]
