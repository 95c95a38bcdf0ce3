"""Gate a run: set each benchmark against its limits in the baseline for this kind of device.

A run of the health suite gets one line: is this machine as good as its kind?
Exits 0 if nothing regressed, 1 if something did, and 3 if it cannot tell.
"""

import argparse
from pathlib import Path

from hipgauge.api import Response
from hipgauge.api.check import check
from hipgauge.baseline import load_baseline
from hipgauge.commands import Streams
from hipgauge.commands.flags import FlagGroup, add_filter_argument, add_work_tolerance_argument, fraction
from hipgauge.commands.output import add_format_arguments, emit
from hipgauge.commands.workload_flags import add_workload_argument
from hipgauge.gate.second_look import Remeasure
from hipgauge.model import Run
from hipgauge.policy import load_policy
from hipgauge.reports.reproduce import Invocation

EXAMPLE = "hipgauge check runs/tonight --policy policy.toml"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "run", type=Path, metavar="RUN", help="a run's or a node's folder, or one result file"
    )
    add_filter_argument(parser)
    add_workload_argument(parser)
    add_gate_arguments(parser)
    parser.set_defaults(bench=None, flags=(), platform=None)  # only `run --check` can know these


def add_tolerance_arguments(parser: FlagGroup) -> None:
    parser.add_argument("--policy", type=Path, metavar="FILE", help="tolerances, budgets and waivers (TOML)")
    parser.add_argument(
        "--tolerance",
        type=fraction,
        metavar="FRACTION",
        help="the smallest slowdown that matters, such as 10%% (default: the policy's, else 5%%)",
    )
    add_work_tolerance_argument(parser)
    parser.add_argument("--no-controls", action="store_true", help="do not adjust for the machine's state")


def add_gate_arguments(parser: argparse.ArgumentParser) -> None:
    gate = parser.add_argument_group("gate")
    gate.add_argument(
        "--baseline",
        type=Path,
        metavar="FILE_OR_DIR",
        help="default: the one for this device in ./baselines, else among those that come with hipgauge",
    )
    add_tolerance_arguments(gate)
    gate.add_argument("--strict", action="store_true", help="exit 3 if any benchmark is inconclusive")
    gate.add_argument("--any-device", action="store_true", help="allow a baseline FILE of another device")
    add_format_arguments(parser, junit=True)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    return tell(gated(args.run, args), args, streams)


def prepare(args: argparse.Namespace) -> None:
    """Read the gate's files before anything is measured, so that a typo costs no GPU time."""
    if args.baseline is not None and not args.baseline.is_dir():
        load_baseline(args.baseline)
    load_policy(args.policy)


def gated(run: Run | Path, args: argparse.Namespace, remeasure: Remeasure | None = None) -> Response:
    return check(
        run,
        args.baseline,
        args.policy,
        tolerance=args.tolerance,
        work_tolerance=args.work_tolerance,
        filter="" if remeasure else args.filter,  # `run` has given its filter to the executable
        controls=not args.no_controls,
        strict=args.strict,
        any_device=args.any_device,
        workload=args.workload,
        remeasure=remeasure,
        invocation=Invocation(args.bench, args.flags, args.platform),
    )


def tell(result: Response, args: argparse.Namespace, streams: Streams) -> int:
    return emit(result.report, args, streams, one_line=result.one_line and not args.all_rows)
