"""`--workload`, for the commands that judge and for those that measure."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hipgauge.errors import InputError
from hipgauge.model import filter_for
from hipgauge.workload import Profile, load_profile, needed

if TYPE_CHECKING:
    from hipgauge.measure.bench import Bench


def add_workload_argument(parser: argparse.ArgumentParser, *, measures: bool = False) -> None:
    parser.add_argument(
        "--workload",
        type=Path,
        metavar="PROFILE",
        help="say what the change costs a program, from its profile by rocprofv3, Nsight Systems or PyTorch"
        + ("; without --suite or --filter, measure only what that needs" if measures else ""),
    )


def read_workload(args: argparse.Namespace) -> None:
    """Replace the path by its profile before anything is measured, so that a typo costs no GPU time."""
    if args.workload is not None:
        args.workload = load_profile(args.workload)


def narrowed(bench: "Bench", profile: Profile | None) -> "Bench":
    """With only the benchmarks that the profile needs, unless the request already chooses."""
    if profile is None or bench.request.suite is not None or bench.request.filter:
        return bench
    if not (names := needed(profile, bench.selection)):
        raise InputError(f"--workload: {bench.path} has no benchmark for any call in {profile.path}")
    return replace(bench, request=replace(bench.request, filter=f"^{filter_for(names)}$"))
