"""Measure in several fresh processes, and store them as a run: a folder with one JSON file for each.

It times the benchmarks, and then counts their work into DIR/work.
`--suite health --check` says in one line whether this machine is as good as its kind.
Exits 3 if a benchmark failed, a process did not finish or there is no GPU.
"""

import argparse
import io
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from hipgauge import fingerprint, units
from hipgauge.api import Response
from hipgauge.api.node import each_gpu
from hipgauge.commands import Streams, check, complain, request_flags, workload_flags
from hipgauge.commands.flags import count
from hipgauge.commands.output import warn
from hipgauge.errors import CannotVouchError, ExitCode, InputError
from hipgauge.files import writing
from hipgauge.gate.second_look import Suspects
from hipgauge.measure.bench import Bench
from hipgauge.measure.folder import require_free
from hipgauge.measure.record import record_run
from hipgauge.metric import INSTRUCTIONS
from hipgauge.model import Run, Status
from hipgauge.read.node import gpu_folder, gpu_folders, gpu_index
from hipgauge.read.run import RECHECK
from hipgauge.summary import health, vitals
from hipgauge.summary.complete import faults, shortfalls

EXAMPLE = "hipgauge run -o runs/tonight --suite quick"

_PROCESSES = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", dest="folder", type=Path, metavar="DIR", help="the new run (a health check needs none)"
    )
    request_flags.add_request_arguments(parser)
    parser.add_argument(
        "--processes",
        type=count,
        metavar="N",
        help=f"how many to time (default: {_PROCESSES}, and {vitals.PROCESSES} for health)",
    )
    evidence = parser.add_mutually_exclusive_group()
    evidence.add_argument("--no-work", action="store_true", help="only time")
    evidence.add_argument(
        "--work-only", action="store_true", help="only count work, which needs no quiet machine"
    )
    parser.add_argument("--all-devices", action="store_true", help="each GPU in turn, into DIR/gpu-N")
    parser.add_argument(
        "--expect-runtime",
        type=Path,
        metavar="PATH",
        help="exit 3 unless the runtime or driver library that loads is this file, or in this folder",
    )
    parser.add_argument(
        "--check", action="store_true", help="then gate the run, and measure suspects again in DIR/recheck"
    )
    workload_flags.add_workload_argument(parser, measures=True)
    check.add_gate_arguments(parser)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    _refuse_bad_usage(args)
    is_health = args.suite == vitals.SUITE
    args.processes = args.processes or (vitals.PROCESSES if is_health else _PROCESSES)
    args.no_work |= is_health
    args.quiet = is_health and args.check
    if args.folder is not None:
        return _measure(args, streams)
    with tempfile.TemporaryDirectory(prefix="hipgauge-") as folder:
        args.folder = Path(folder)
        return _measure(args, streams)


def _measure(args: argparse.Namespace, streams: Streams) -> int:
    require_free(args.folder)
    workload_flags.read_workload(args)
    bench = request_flags.bench_from(args, streams.err)
    bench = workload_flags.narrowed(bench, args.workload)
    if bench.emulator:
        if args.no_work:
            flag = "--suite health" if args.suite == vitals.SUITE else "--no-work"
            raise InputError(f"{flag}: the GPU is emulated ({bench.emulator}), so only work can be measured")
        args.work_only = True
    _say_if_not_counting(bench, args, streams)
    try:
        if args.check:
            return _record_and_check(bench, args, streams)
        if args.all_devices:
            return max(
                _summarise(run, streams) if run else ExitCode.CANNOT_VOUCH
                for run in _all_devices(bench, args, streams)
            )
        return _summarise(_record(bench, args.folder, args, streams), streams)
    except KeyboardInterrupt:
        raise CannotVouchError(f"interrupted: any finished processes are in {args.folder}") from None


def _refuse_bad_usage(args: argparse.Namespace) -> None:
    if args.expect_runtime and not args.expect_runtime.exists():
        raise InputError(f"--expect-runtime: {args.expect_runtime}: no such file or folder")
    if args.all_devices and args.device is not None:
        raise InputError("--all-devices and --device exclude each other")
    if args.folder is None and not (args.suite == vitals.SUITE and args.check):
        raise InputError("-o DIR is required: it names the new run's folder")
    if args.suite == vitals.SUITE and (args.work_only or args.workload):
        raise InputError(
            "--suite health times a few fixed benchmarks, so it takes no --work-only or --workload"
        )
    # Ignoring one of these would let a job pass that believes it is gated.
    check.add_gate_arguments(gate := argparse.ArgumentParser())
    given = [key for key, default in vars(gate.parse_args([])).items() if getattr(args, key) != default]
    if given and not args.check:
        # The last, because --output also sets the format.
        raise InputError(f"--{given[-1].replace('_', '-')} takes effect only with --check")


def _say_if_not_counting(bench: Bench, args: argparse.Namespace, streams: Streams) -> None:
    if args.no_work or not (obstacle := bench.why_not_counting):
        return
    if args.work_only:
        raise InputError(f"--work-only: work cannot be counted: {obstacle}")
    if bench.is_ours:  # nobody expects it of another suite
        warn(streams, f"Work is not counted, only time: {obstacle}. --no-work spares this warning.")


def _record(
    bench: Bench, folder: Path, args: argparse.Namespace, streams: Streams, only: Suspects | None = None
) -> Run:
    counted = () if args.no_work else None
    return record_run(
        bench,
        folder,
        0 if args.work_only or (only and not only.timed) else args.processes,
        io.StringIO() if args.quiet else streams.err,
        only=only.timed if only else None,
        expected_runtime=args.expect_runtime,
        counted=only.counted if only else counted,
    )


def _record_and_check(bench: Bench, args: argparse.Namespace, streams: Streams) -> int:
    def gate(run: Run) -> Response:
        own = _on_gpu(bench, run.path) if args.all_devices else bench
        return check.gated(run, args, lambda only: _record(own, run.path / RECHECK, args, streams, only))

    check.prepare(args)
    if args.all_devices:
        list(_all_devices(bench, args, streams))
        result = each_gpu(gate, args.folder)
    else:
        require_free(args.folder / RECHECK)
        result = gate(_record(bench, args.folder, args, streams))
    return check.tell(replace(result, one_line=args.quiet), args, streams)


def _all_devices(bench: Bench, args: argparse.Namespace, streams: Streams) -> Iterator[Run | None]:
    found = bench.context.get("gpu_count", "")
    if not found.isdecimal() or int(found) == 0:
        raise CannotVouchError(f"{bench.path} cannot count the GPUs")
    folders = [gpu_folder(args.folder, index) for index in range(int(found))]
    for folder in {*folders, *gpu_folders(args.folder)}:
        require_free(folder)
        require_free(folder / RECHECK)
    for folder in folders:  # so that one that is never reached shows as missing
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
    for index, folder in enumerate(folders):
        try:
            yield _record(_on_gpu(bench, folder), folder, args, streams)
        except CannotVouchError as error:  # a sick GPU must not cost the others their runs
            complain(streams, f"GPU {index}: {error}")
            yield None


def _on_gpu(bench: Bench, folder: Path) -> Bench:
    return replace(bench, request=replace(bench.request, device=gpu_index(folder)))


def _summarise(run: Run, streams: Streams) -> ExitCode:
    worst = {name: run.worst(name) for name in run.names}
    skipped = sum(m.status is Status.SKIPPED for m in worst.values())
    warn(streams, *fingerprint.notices(run.context), *run.warnings, *health.warnings(run))
    for problem in (*(f"{name} failed: {worst[name].message}" for name in run.failed), *shortfalls(run)):
        complain(streams, problem)
    processes = units.count(len(run.parts[0].processes) if run.parts else 0, "process")
    states = f"{len(run.failed)} failed, {skipped} skipped"
    counted = ""
    if run.work:
        with_counts = sum(bool(run.work.repetitions(name, INSTRUCTIONS.name)) for name in run.work.benchmarks)
        counted = f", work counted for {with_counts}"
    print(
        f"{run.path}: {processes}, {units.count(len(worst), 'benchmark')} ({states}){counted}",
        file=streams.out,
    )
    return ExitCode.CANNOT_VOUCH if faults(run) else ExitCode.PASS
