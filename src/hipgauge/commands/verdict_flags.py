"""The command-line options that `diff` and `ab` share."""

import argparse
from pathlib import Path

from hipgauge.commands.flags import fraction
from hipgauge.commands.output import add_format_arguments
from hipgauge.compare.comparison import FALSE_DISCOVERIES, THRESHOLD, Options
from hipgauge.errors import InputError
from hipgauge.model import TIME_METRICS
from hipgauge.policy import load_policy
from hipgauge.policy.rules import is_rate
from hipgauge.reports.reproduce import spelled_out


def _metric(text: str) -> str:
    if text not in TIME_METRICS and not is_rate(text):
        raise argparse.ArgumentTypeError(
            f"{text!r} is none of {', '.join(sorted(TIME_METRICS))} and no rate (..._per_second): "
            "name any other counter in a policy, with its direction"
        )
    return text


def add_verdict_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("verdict")
    group.add_argument(
        "--threshold",
        "--tolerance",
        type=fraction,
        metavar="SHARE",
        help=f"the smallest change that matters (default: the policy's, else {THRESHOLD:.0%}%)",
    )
    group.add_argument("--policy", type=Path, metavar="FILE", help="tolerances, metrics, budgets and waivers")
    group.add_argument("--metric", type=_metric, help="the figure to judge (default: p50, else real_time)")
    group.add_argument(
        "--false-discoveries",
        type=fraction,
        default=FALSE_DISCOVERIES,
        metavar="SHARE",
        help=f"the share of reported changes that may be chance (default: {FALSE_DISCOVERIES:.0%}%)",
    )
    group.add_argument("--strict", action="store_true", help="exit 3 if any benchmark is inconclusive")
    group.add_argument("--any-device", action="store_true", help="compare different kinds of GPU on purpose")
    add_format_arguments(parser, junit=True)


def options_from(args: argparse.Namespace, *, paired: bool) -> Options:
    if not 0 < args.false_discoveries <= 0.5:
        raise InputError("--false-discoveries must be above 0, and at most 50%")
    return Options(
        paired=paired,
        policy=load_policy(args.policy),
        threshold=args.threshold,
        metric=args.metric,
        false_discoveries=args.false_discoveries,
        strict=args.strict,
        any_device=args.any_device,
    )


def as_words(args: argparse.Namespace) -> list[str]:
    """The flags that make another command judge alike."""
    chosen = args.false_discoveries != FALSE_DISCOVERIES
    return spelled_out(
        {
            "--threshold": args.threshold,
            "--policy": args.policy,
            "--metric": args.metric,
            "--false-discoveries": args.false_discoveries if chosen else None,
            "--strict": args.strict,
            "--any-device": args.any_device,
        }
    )
