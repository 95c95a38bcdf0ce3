"""Keep runs in a history: one SQLite file, which `trend` reads and `baseline` can learn from.

A stored run is named by its number in `history list`, or by its path.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

from hipgauge import fingerprint, units
from hipgauge.commands import Streams, complain
from hipgauge.commands.limit_flags import add_limit_arguments
from hipgauge.commands.output import add_format_arguments, emit, warn
from hipgauge.errors import ExitCode, HipgaugeError, InputError
from hipgauge.files import write_atomically, writing
from hipgauge.history import History, open_history
from hipgauge.history.labels import Labels
from hipgauge.history.packing import PackedRun, pack
from hipgauge.judge.options import Options
from hipgauge.model import Run
from hipgauge.policy import load_policy
from hipgauge.read.node import gpu_folders, load_gpus
from hipgauge.render import render
from hipgauge.render.printable import printable
from hipgauge.reports.history import figure_records, listing
from hipgauge.summary import complete
from hipgauge.verdict import VERDICT_WORDS

EXAMPLE = "hipgauge history add runs/tonight --db history.db --tag commit=1a2b3c4 --verdict pass"

_VERDICTS = {str(code.value): word for code, word in VERDICT_WORDS.items()}

Action = Callable[[argparse.Namespace, Streams], int]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def define(name: str, action: Action) -> argparse.ArgumentParser:
        child = actions.add_parser(name, help=action.__doc__, description=action.__doc__)
        child.add_argument("--db", type=Path, required=True, metavar="FILE", help="the history")
        child.set_defaults(action=action)
        return child

    add = define("add", _add)
    add.add_argument("runs", type=Path, nargs="+", metavar="RUN")
    add.add_argument("--tag", type=_tag, action="append", default=[], metavar="KEY=VALUE", help="repeatable")
    add.add_argument("--verdict", choices=[*_VERDICTS.values(), *_VERDICTS], help="what the gate said")
    add.add_argument("--date", help="when it ran (ISO 8601), in place of the run's own date")

    listed, exported = define("list", _list), define("export", _export)
    for child in (listed, exported):
        child.add_argument("--device", help="only this one, such as sm_90/nvidia-h200")
    add_format_arguments(listed, junit=False)
    exported.add_argument("runs", nargs="*", metavar="RUN", help="default: all")
    exported.add_argument("-o", dest="folder", type=Path, required=True, metavar="DIR", help="a new folder")

    excluded, accepted = define("exclude", _exclude), define("accept", _accept)
    for child in (excluded, accepted):
        child.add_argument("runs", nargs="+", metavar="RUN")
        why = child.add_mutually_exclusive_group(required=True)
        why.add_argument("--reason", type=_reason, help="why, for those who come later")
        why.add_argument("--undo", action="store_true", help="take it back")
    accepted.add_argument(
        "--only", action="append", metavar="PATTERN", help="just these benchmarks; repeatable"
    )
    accepted.add_argument("--event", action="store_true", help="just the steps that began at this run")
    add_limit_arguments(accepted, "that of trend", filtered=False)


def execute(args: argparse.Namespace, streams: Streams) -> int:
    return int(args.action(args, streams))


def _add(args: argparse.Namespace, streams: Streams) -> int:
    """store runs, or give a stored run a verdict, tags or a date"""
    if args.date and len(args.runs) > 1:
        raise InputError("--date can date only one run at a time")
    code = ExitCode.PASS
    for path, run in (gpu for given in args.runs for gpu in load_gpus(given).items()):
        try:
            if not isinstance(run, Run):
                raise run
            outcome = _store(pack(run, args.date), args)
        except HipgaugeError as error:  # one bad run must not cost the others their place
            complain(streams, str(error))
            code = min(code or error.exit_code, error.exit_code)
            continue
        print(printable(f"{path}: {outcome}"), file=streams.out)
        warn(streams, *fingerprint.notices(run.context), *run.warnings, *complete.faults(run))
    return code


def _store(packed: PackedRun, args: argparse.Namespace) -> str:
    labels = Labels(dict(args.tag), _VERDICTS.get(args.verdict, args.verdict), args.date or None)
    with open_history(args.db, create=True) as history:
        number, new = history.add(packed, labels.tags, labels.verdict)
        if new:
            return f"added as run {number}"
        try:
            changes = history.amend(number, packed, labels, overrule=len(args.runs) == 1)
        except InputError as error:
            raise InputError(f"{packed.source}: {error}") from error
    return f"already stored as run {number}; {'; '.join(changes) or 'nothing changed'}"


def _list(args: argparse.Namespace, streams: Streams) -> int:
    """list the stored runs"""
    with open_history(args.db) as history:
        entries = history.entries(args.device)
    return emit(listing(args.db, entries), args, streams)


def _export(args: argparse.Namespace, streams: Streams) -> int:
    """write runs back out as folders, with all their measurements as CSV"""
    with open_history(args.db) as history:
        chosen = set(_numbers(history, args.runs))
        entries = [entry for entry in history.entries(args.device) if not chosen or entry.id in chosen]
        if args.folder.exists() and any(args.folder.iterdir()):
            raise InputError(f"{args.folder} is not empty: choose another folder with -o")
        with writing(args.folder):
            for entry in entries:
                history.export(entry.id, args.folder / f"run-{entry.id}")
        grid = history.grid(entries)
    write_atomically(args.folder / "figures.csv", render(figure_records(entries, grid, work=False), "csv"))
    if (counts := figure_records(entries, grid, work=True)).records:
        write_atomically(args.folder / "work.csv", render(counts, "csv"))
    write_atomically(args.folder / "runs.json", render(listing(history.path, entries), "json"))
    print(printable(f"{args.folder}: exported {units.count(len(entries), 'run')}"), file=streams.out)
    return ExitCode.PASS


def _exclude(args: argparse.Namespace, streams: Streams) -> int:
    """keep runs out of trends and baselines"""
    with open_history(args.db) as history:
        numbers = _numbers(history, args.runs)
        history.exclude(numbers, args.reason)
    return _confirm(numbers, "no longer excluded" if args.undo else "excluded", streams)


def _accept(args: argparse.Namespace, streams: Streams) -> int:
    """accept the slowdowns up to a run, and let a baseline learn from it even if it was red"""
    if args.undo and (args.only or args.event):
        raise InputError("--undo withdraws all that was accepted at a run, so it takes no --only or --event")
    with open_history(args.db) as history:
        numbers = _numbers(history, args.runs)
        if args.undo:
            history.accept(numbers, [], None)
            return _confirm(numbers, "no longer accepted", streams)
        # The search for steps takes a while to import, and the other actions have no need of it.
        from hipgauge.reports.trend_findings import accepted_lines
        from hipgauge.trend.accepting import accept

        options = Options(load_policy(args.policy), args.tolerance, args.work_tolerance)
        closed = accept(history, numbers, args.only or ["*"], args.reason, options, event=args.event)
    lines = accepted_lines(numbers, args.only or (), closed, event=args.event)
    streams.out.writelines(f"{printable(line)}\n" for line in lines)
    return ExitCode.PASS


def _numbers(history: History, runs: list[str]) -> list[int]:
    return [history.find(str(one)) for run in runs for one in (*gpu_folders(Path(run)),) or (run,)]


def _confirm(numbers: list[int], state: str, streams: Streams) -> int:
    streams.out.writelines(f"run {number}: {state}\n" for number in numbers)
    return ExitCode.PASS


def _tag(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (equals and key.strip()):
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return key.strip(), value


def _reason(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("give a reason")
    return text.encode(errors="replace").decode()
