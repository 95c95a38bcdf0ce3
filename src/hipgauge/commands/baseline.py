"""Learn what to expect of each benchmark on one kind of device, from one or more runs.

Five or more runs from different machines or days give the best limits. The file keeps each run's figures,
so --add and --accept need none of the old runs.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from hipgauge.baseline import (
    Baseline,
    NoBaselineError,
    conventional_path,
    find_baseline,
    is_baseline_file,
    load_baseline,
)
from hipgauge.baseline.learn import Warn, accept, learn_lessons
from hipgauge.baseline.load import NewerFormatError
from hipgauge.baseline.model import Source
from hipgauge.baseline.run_summary import RunSummary
from hipgauge.baseline.save import save_baseline
from hipgauge.commands import Streams
from hipgauge.commands.output import add_format_arguments, emit
from hipgauge.errors import InputError
from hipgauge.files import one_writer, real_path
from hipgauge.fingerprint import device_of
from hipgauge.model import Run
from hipgauge.read.node import read_all
from hipgauge.read.rows import plain
from hipgauge.render.report import Report
from hipgauge.reports.baseline import baseline_report

T = TypeVar("T")

EXAMPLE = "hipgauge baseline runs/night-* -o baselines/sm_90/nvidia-h200.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="*", type=Path, metavar="RUN", help="a folder or a file of results")
    parser.add_argument(
        "-o", dest="file", metavar="FILE_OR_DIR", help="default: baselines/<arch>/<device>.json"
    )
    update = parser.add_mutually_exclusive_group()
    update.add_argument("--add", action="store_true", help="add the runs to the baseline, and keep its own")
    update.add_argument(
        "--accept",
        action="append",
        metavar="PATTERN",
        help="take the runs as the new level of the benchmarks that match, such as 'stream/create/*'",
    )
    parser.add_argument("--reason", help="why the change is accepted; the baseline keeps it")
    history = parser.add_argument_group("runs from a history")
    history.add_argument("--db", type=Path, metavar="FILE", help="skips red runs, unless they were accepted")
    history.add_argument("--last", type=int, metavar="N", help="how many of its latest runs (default: 10)")
    history.add_argument("--device", metavar="SLUG", help="which of its devices, such as sm_90/nvidia-h200")
    add_format_arguments(parser, junit=False)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    if args.reason is not None and not args.accept:
        raise InputError("--reason says why a change is accepted: give --accept PATTERN too")
    runs: list[Run] = _gather(args, replace) if args.accept else []
    # `accept` works out the figures that it needs itself.
    lessons = [RunSummary.of(run, names=()) for run in runs] or _gather(args, RunSummary.of)
    path = _destination(args.file, lessons[0].source)
    if args.output and real_path(args.output) == real_path(path):
        raise InputError(f"{args.output}: --output would replace the baseline: choose another file")
    with one_writer(path):
        report = _update(path, lessons, runs, args)
    return emit(report, args, streams)


def _update(path: Path, lessons: list[RunSummary], runs: list[Run], args: argparse.Namespace) -> Report:
    warnings = [f"{lesson.source.name}: {symptom}" for lesson in lessons for symptom in lesson.symptoms]
    warnings += [warning for lesson in lessons for warning in lesson.warnings]
    if not (args.add or args.accept):
        old, new = _replaced(path, warnings.append), learn_lessons(lessons, warnings.append)
    else:
        old = load_baseline(path) if path.exists() else None
        if old is None and args.file is None and (old := _in_use(lessons[0].source)):
            warnings.append(f"this builds on {old.path}: in this folder, check now prefers {path}")
        if args.add:
            new = learn_lessons(lessons, warnings.append, old)
        elif old:
            new = accept(old, runs, args.accept, warnings.append, plain(args.reason or ""))
        else:
            raise InputError(f"{path}: no baseline to accept into: learn one first, or name it with -o")
    if old and not any(old.fits(device_of(source.context)) for source in new.sources):
        raise InputError(f"{path} is the baseline for {old.device}, not {new.device}: choose another with -o")
    report = baseline_report(new, old, path, warnings)
    save_baseline(new, path)
    return report


def _gather(args: argparse.Namespace, reduce: Callable[[Run], T]) -> list[T]:
    found = read_all(args.runs, reduce)
    if args.db is not None:
        from hipgauge.history import recent_runs

        found += map(reduce, recent_runs(args.db, 10 if args.last is None else args.last, args.device))
    elif args.last is not None or args.device is not None:
        raise InputError("--last and --device choose runs from a history: give --db FILE")
    if not found:
        raise InputError("give one or more runs, or --db FILE")
    return found


def _in_use(source: Source) -> Baseline | None:
    """The one that `check` picks. A new file that did not build on it would hide it."""
    try:
        return find_baseline(source.context)
    except NoBaselineError:
        return None


def _destination(chosen: str | None, source: Source) -> Path:
    if chosen is not None and not (chosen.endswith("/") or Path(chosen).is_dir()):
        return Path(chosen)
    if not (device := device_of(source.context)).known:
        raise InputError(f"{source.name} names no GPU, so its baseline has no usual place: give -o FILE")
    return conventional_path(device, Path(chosen)) if chosen else conventional_path(device)


def _replaced(path: Path, warn: Warn) -> Baseline | None:
    """The baseline that is about to be overwritten. Any other file is not ours to overwrite."""
    if not path.is_file() or not path.stat().st_size:
        return None
    if not is_baseline_file(path):
        raise InputError(f"{path} exists and is not a baseline: remove it, or choose another file with -o")
    try:
        return load_baseline(path)
    except NewerFormatError:
        raise
    except InputError as error:
        warn(f"{error}: replaced")
        return None
