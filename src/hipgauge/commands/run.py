"""Measure in several fresh processes, and store them as a run: a folder with one JSON file for each.

Exits 3 if a benchmark failed, a process did not finish or there is no GPU.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from hipgauge import fingerprint, health
from hipgauge.commands import Streams
from hipgauge.errors import CannotVouchError, ExitCode, InputError
from hipgauge.measure import options
from hipgauge.measure.bench import Bench
from hipgauge.measure.folder import require_free
from hipgauge.measure.locate import find_executable
from hipgauge.measure.record import record_run
from hipgauge.model import Run, Status
from hipgauge.render import complain, warn

EXAMPLE = "hipgauge run -o runs/tonight --suite quick"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", dest="folder", type=Path, required=True, metavar="DIR", help="the new run")
    options.add_request_arguments(parser)
    parser.add_argument(
        "--processes", type=options.count, default=6, metavar="N", help="how many (default: %(default)s)"
    )
    parser.add_argument("--all-devices", action="store_true", help="each GPU in turn, into DIR/gpu-N")
    parser.add_argument(
        "--expect-runtime",
        type=Path,
        metavar="PATH",
        help="exit 3 unless the runtime or driver library that loads is this file, or in this folder",
    )


def execute(args: argparse.Namespace, streams: Streams) -> int:
    if args.expect_runtime and not args.expect_runtime.exists():
        raise InputError(f"--expect-runtime: {args.expect_runtime}: no such file or folder")
    require_free(args.folder)
    bench = Bench(find_executable(args.bench), options.request_from(args))
    try:
        if args.all_devices:
            return _all_devices(bench, args, streams)
        return _summarise(_record(bench, args.folder, args, streams), streams)
    except KeyboardInterrupt:
        raise CannotVouchError(f"interrupted: any finished processes are in {args.folder}") from None


def _record(bench: Bench, folder: Path, args: argparse.Namespace, streams: Streams) -> Run:
    return record_run(bench, folder, args.processes, streams.err, expected_runtime=args.expect_runtime)


def _all_devices(bench: Bench, args: argparse.Namespace, streams: Streams) -> int:
    if args.device is not None:
        raise InputError("--all-devices and --device exclude each other")
    found = bench.context().get("gpu_count", "")
    if not found.isdecimal() or int(found) == 0:
        raise CannotVouchError(f"{bench.path} cannot count the GPUs")
    folders = [args.folder / f"gpu-{index}" for index in range(int(found))]
    for folder in folders:
        require_free(folder)
    worst = ExitCode.PASS
    for index, folder in enumerate(folders):
        on_device = replace(bench, request=replace(bench.request, device=index))
        try:
            worst = max(worst, _summarise(_record(on_device, folder, args, streams), streams))
        except CannotVouchError as error:  # a sick GPU must not cost the others their runs
            complain(streams, f"GPU {index}: {error}")
            worst = ExitCode.CANNOT_VOUCH
    return worst


def _summarise(run: Run, streams: Streams) -> ExitCode:
    worst = {name: run.worst(name) for name in run.benchmarks}
    failed = [f"{name} failed: {m.message}" for name, m in worst.items() if m.status is Status.ERROR]
    skipped = sum(m.status is Status.SKIPPED for m in worst.values())
    warn(streams, *fingerprint.notices(run.context), *run.warnings, *health.warnings(run))
    for problem in (*failed, *run.shortfalls):
        complain(streams, problem)
    print(
        f"{run.path}: {len(run.processes)} processes, {len(worst)} benchmarks "
        f"({len(failed)} failed, {skipped} skipped)",
        file=streams.out,
    )
    return ExitCode.CANNOT_VOUCH if failed or run.shortfalls else ExitCode.PASS
