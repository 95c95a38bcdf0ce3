"""Gate a run: set each benchmark against its band in the baseline for this kind of device.

Exits 0 if nothing regressed, 1 if something did, and 3 if it cannot vouch for the run.
"""

import argparse
from pathlib import Path

from hipgauge.baseline import NoBaselineError, conventional_path, find_baseline, load_baseline
from hipgauge.commands import Streams
from hipgauge.commands.flags import fraction
from hipgauge.commands.output import add_format_arguments, emit
from hipgauge.fingerprint import device_of
from hipgauge.gate import Options, Remeasure, judge
from hipgauge.model import Run
from hipgauge.policy import load_policy
from hipgauge.read import load_run
from hipgauge.reports.check import check_report, no_baseline_report
from hipgauge.reports.reproduce import Invocation, spelled_out

EXAMPLE = "hipgauge check runs/tonight --policy policy.toml"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a folder or a file of results")
    add_gate_arguments(parser)
    parser.set_defaults(bench=None, flags=())  # only `run --check` can know these


def add_band_arguments(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--policy", type=Path, metavar="FILE", help="tolerances, budgets and waivers (TOML)")
    parser.add_argument(
        "--tolerance",
        type=fraction,
        metavar="FRACTION",
        help="the narrowest band, such as 0.1 or 10%% (default: the policy's, else 5%%)",
    )
    parser.add_argument("--no-controls", action="store_true", help="do not adjust for the machine's state")


def add_gate_arguments(parser: argparse.ArgumentParser) -> None:
    gate = parser.add_argument_group("gate")
    gate.add_argument(
        "--baseline",
        type=Path,
        metavar="FILE_OR_DIR",
        help="default: the one for this device in ./baselines, else among those that come with hipgauge",
    )
    add_band_arguments(gate)
    gate.add_argument("--strict", action="store_true", help="exit 3 if any benchmark is inconclusive")
    gate.add_argument("--any-device", action="store_true", help="allow a baseline FILE of another device")
    add_format_arguments(parser, junit=True)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    return gate_run(_options(args), load_run(args.run), args, streams)


def _options(args: argparse.Namespace) -> Options:
    return Options(load_policy(args.policy), args.tolerance, not args.no_controls, args.strict)


def prepare(args: argparse.Namespace) -> Options:
    """Read the gate's files before anything is measured, so that a typo costs no GPU time."""
    if args.baseline is not None and not args.baseline.is_dir():
        load_baseline(args.baseline)
    return _options(args)


def gate_run(
    options: Options, run: Run, args: argparse.Namespace, streams: Streams, remeasure: Remeasure | None = None
) -> int:
    try:
        baseline = find_baseline(run.context, args.baseline, any_device=args.any_device)
    except NoBaselineError as error:
        command = ["hipgauge", "baseline", str(run.path), "-o", str(_place_for_baseline(run, args.baseline))]
        return emit(no_baseline_report(run, str(error), command), args, streams)
    judgement = judge(run, baseline, options, remeasure)
    invocation = Invocation(_flags(args), args.bench, args.flags)
    report = check_report(judgement, invocation, strict=args.strict, charts=args.format == "html")
    return emit(report, args, streams)


def _place_for_baseline(run: Run, searched: Path | None) -> Path:
    if not (device := device_of(run.context)).known:
        return Path("baseline.json")
    return (
        conventional_path(device, searched) if searched and searched.is_dir() else conventional_path(device)
    )


def _flags(args: argparse.Namespace) -> list[str]:
    return spelled_out(
        {
            "--baseline": args.baseline,
            "--policy": args.policy,
            "--tolerance": None if args.tolerance is None else f"{args.tolerance * 100:g}%",
            "--no-controls": args.no_controls,
            "--strict": args.strict,
            "--any-device": args.any_device,
        }
    )
