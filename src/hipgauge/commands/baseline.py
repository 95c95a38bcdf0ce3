"""Learn what to expect of each benchmark on one kind of device, from one or more runs.

Five or more runs from different machines or days give the best limits. The file keeps each run's values,
so --add and --accept need none of the old runs. --add refuses a run that the gate calls red.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from hipgauge import units
from hipgauge.baseline import (
    Baseline,
    NoBaselineError,
    conventional_path,
    find_baseline,
    is_baseline_file,
    load_baseline,
)
from hipgauge.baseline.learn import Warn, accept, learn_summaries
from hipgauge.baseline.load import NewerFormatError
from hipgauge.baseline.run_summary import RunSummary
from hipgauge.baseline.save import save_baseline
from hipgauge.commands import Streams
from hipgauge.commands.output import add_format_arguments, emit
from hipgauge.errors import CannotVouchError, InputError
from hipgauge.files import one_writer, real_path
from hipgauge.fingerprint import Context, device_of
from hipgauge.gate.keeping import add, learn_nights
from hipgauge.history import open_history, recent_runs
from hipgauge.judge.options import Options
from hipgauge.model import Run
from hipgauge.policy import load_policy
from hipgauge.read.node import read_all
from hipgauge.read.rows import plain
from hipgauge.reports.baseline import baseline_report
from hipgauge.trend.findings import analyse
from hipgauge.trend.reading import timelines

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
    parser.add_argument("--policy", type=Path, metavar="FILE", help="the gate's, to tell which runs are red")
    history = parser.add_argument_group("runs from a history")
    history.add_argument("--db", type=Path, metavar="FILE", help="skips red runs, unless they were accepted")
    history.add_argument("--last", type=int, metavar="N", help="how many of its latest runs (default: 10)")
    history.add_argument("--device", metavar="SLUG", help="which of its devices, such as sm_90/nvidia-h200")
    add_format_arguments(parser, junit=False)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    if args.reason is not None and not args.accept:
        raise InputError("--reason says why a change is accepted: give --accept PATTERN too")
    if args.db is None and (args.last is not None or args.device is not None):
        raise InputError("--last and --device choose runs from a history: give --db FILE")
    options, warnings = Options(load_policy(args.policy)), list[str]()
    if args.db is None and not (
        args.add or args.accept
    ):  # many runs may be given, so only summaries are kept
        summaries = _some(read_all(args.runs, RunSummary.of))
        path = _destination(args.file, summaries[0].source.name, summaries[0].source.context)
        return _write(
            path,
            lambda: (_replaced(path, warnings.append), learn_summaries(summaries, warnings.append)),
            warnings,
            args,
            streams,
        )
    nights = _some(
        [*_from_history(args, options), *((run, set[str]()) for run in read_all(args.runs, replace))]
    )
    path = _destination(args.file, nights[0][0].path, nights[0][0].context)
    return _write(
        path, lambda: _update(path, nights, options, warnings.append, args), warnings, args, streams
    )


def _write(
    path: Path,
    learn: Callable[[], tuple[Baseline | None, Baseline]],
    warnings: Sequence[str],
    args: argparse.Namespace,
    streams: Streams,
) -> int:
    """`learn` gives the old baseline and the new one, and fills `warnings`."""
    if args.output and real_path(args.output) == real_path(path):
        raise InputError(f"{args.output}: --output would replace the baseline: choose another file")
    with one_writer(path):
        old, new = learn()
        if old and not any(old.fits(device_of(source.context)) for source in new.sources):
            raise InputError(
                f"{path} is the baseline for {old.device}, not {new.device}: choose another with -o"
            )
        report = baseline_report(new, old, path, warnings)
        save_baseline(new, path)
    return emit(report, args, streams)


def _update(
    path: Path, nights: Sequence[tuple[Run, set[str]]], options: Options, warn: Warn, args: argparse.Namespace
) -> tuple[Baseline | None, Baseline]:
    if not (args.add or args.accept):
        return _replaced(path, warn), learn_nights(nights, options, warn)
    runs, old = [run for run, _ in nights], load_baseline(path) if path.exists() else None
    if old is None and args.file is None and (old := _in_use(runs[0].context)):
        warn(f"this builds on {old.path}: in this folder, check now prefers {path}")
    if args.add:
        return old, add(old, runs, options, warn) if old else learn_nights(nights, options, warn)
    if old is None:
        raise InputError(f"{path}: no baseline to accept into: learn one first, or name it with -o")
    return old, accept(old, runs, args.accept, warn, plain(args.reason or ""))


def _some(runs: list[T]) -> list[T]:
    if not runs:
        raise InputError("give one or more runs, or --db FILE")
    return runs


def _from_history(args: argparse.Namespace, options: Options) -> list[tuple[Run, set[str]]]:
    """A history with an open slowdown has no one level to learn, short of `--accept`."""
    if args.db is None:
        return []
    with open_history(args.db) as history:
        entries = history.entries(args.device)
        nights = recent_runs(history, entries, 10 if args.last is None else args.last)
        for trend in (
            () if args.accept else (analyse(one, options) for one in timelines(history, entries, options))
        ):
            if slower := trend.open_slowdowns:
                names = units.listed(list(dict.fromkeys(one.key.name for one in slower)))
                raise CannotVouchError(
                    f"{args.db} has an open slowdown, in {names}, which a baseline must not learn. Fix it, "
                    f"or accept it: hipgauge history accept {trend.latest.id} --db {args.db} --reason WHY"
                )
    return nights


def _in_use(context: Context) -> Baseline | None:
    """The one that `check` picks. A new file that did not build on it would hide it."""
    try:
        return find_baseline(context)
    except NoBaselineError:
        return None


def _destination(chosen: str | None, name: object, context: Context) -> Path:
    if chosen is not None and not (chosen.endswith("/") or Path(chosen).is_dir()):
        return Path(chosen)
    if not (device := device_of(context)).known:
        raise InputError(f"{name} names no GPU, so its baseline has no usual place: give -o FILE")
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
