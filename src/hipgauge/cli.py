"""The command line: picks a command, runs it, and turns its failures into exit codes.

It imports no dependency at the top: a missing one would end Python with 1, which means a regression.
"""

import argparse
import contextlib
import difflib
import gc
import io
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from hipgauge import __version__
from hipgauge.commands import COMMANDS, Streams, complain
from hipgauge.errors import ExitCode, HipgaugeError, InputError
from hipgauge.files import cause_of
from hipgauge.render.printable import printable

_EPILOG = """\
with no command:
  hipgauge RUN        is check
  hipgauge OLD NEW    is diff, or check if OLD is a baseline

exit codes:
  0 nothing regressed   1 something regressed   2 bad input   3 no verdict

example:
  hipgauge run -o runs/today && hipgauge check runs/today"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


class _OptionParser(_Parser):
    def add_argument(self, *names: str, **options: Any) -> Any:
        return super().add_argument(*names, **options) if names[0].startswith("-") else None


def main(argv: Sequence[str], streams: Streams) -> int:
    """Run one command line. Only a regression gives exit code 1."""
    try:
        return _execute(argv, streams)
    except HipgaugeError as error:
        code, message = error.exit_code, str(error)
    except KeyboardInterrupt:
        code, message = ExitCode.CANNOT_VOUCH, "interrupted"
    except BrokenPipeError:
        _replace_report(argv, "the reader of its output has left")
        return ExitCode.CANNOT_VOUCH
    except OSError as error:
        code = ExitCode.BAD_INPUT
        message = f"{error.filename or 'input or output'}: {cause_of(error)}"
    except ImportError as error:
        code, message = ExitCode.CANNOT_VOUCH, f"{error}: reinstall hipgauge with its dependencies"
    except Exception as error:
        if os.environ.get("HIPGAUGE_DEBUG"):
            raise
        code = ExitCode.CANNOT_VOUCH
        message = f"internal error: {type(error).__name__}: {error}\nHIPGAUGE_DEBUG=1 shows where it arose."
    _replace_report(argv, message)
    with contextlib.suppress(OSError):
        complain(streams, message)
    return code


def _replace_report(argv: Sequence[str], cause: str) -> None:
    with contextlib.suppress(Exception):  # the first failure is the one to tell
        from hipgauge.commands.failure import replace_report

        replace_report(argv, cause)


def entry_point() -> NoReturn:
    gc.set_threshold(100_000)  # imports and results make many objects, and hardly any garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        code = main(sys.argv[1:], Streams(sys.stdout or io.StringIO(), sys.stderr or io.StringIO()))
    except Exception:  # only under HIPGAUGE_DEBUG
        traceback.print_exc()
        code = ExitCode.CANNOT_VOUCH
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:  # or Python would try again at exit, complain, and replace the exit code
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()  # collecting on the way out would only cost time
    sys.exit(code)


def _execute(argv: Sequence[str], streams: Streams) -> int:
    try:
        with contextlib.redirect_stdout(streams.out), contextlib.redirect_stderr(streams.err):
            args = _parse(argv)
    except SystemExit as stop:
        if not stop.code:
            return ExitCode.PASS
        _replace_report(argv, "the command line is wrong: the job's log says how")
        return ExitCode.BAD_INPUT
    if "prepare" in args:
        args.prepare(args, streams)
    return ExitCode(args.execute(args, streams))


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    if not argv:
        _parser(None).print_help(sys.stderr)
        raise SystemExit(ExitCode.BAD_INPUT)
    if argv[0] not in (*COMMANDS, "-h", "--help", "--version"):
        argv = _with_command(argv)
    return _parser(argv[0]).parse_args(argv)


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="hipgauge",
        description="Measure what the HIP runtime costs, and say whether that changed.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"hipgauge {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, formatter_class=parser.formatter_class)
        if name == chosen:
            _define(command, name)
    return parser


def _define(parser: argparse.ArgumentParser, command: str) -> None:
    module = import_module(f"hipgauge.commands.{command}")
    parser.description = module.__doc__
    parser.epilog = f"example:\n  {module.EXAMPLE}"
    parser.set_defaults(execute=module.execute, reporter=command)
    module.add_arguments(parser)


def _with_command(argv: Sequence[str]) -> list[str]:
    """Spell out a command line that names only runs."""
    from hipgauge.baseline import is_baseline_file

    paths = _paths(argv)
    if paths and paths[0] in COMMANDS:
        raise InputError(f"the command comes first: hipgauge {paths[0]} ...")
    if paths and paths[0].isalpha() and not os.path.lexists(paths[0]):
        close = difflib.get_close_matches(paths[0], COMMANDS, n=1)
        hint = f"Did you mean {close[0]}?" if close else "See hipgauge --help."
        raise InputError(f"{paths[0]}: no such command, file or folder. {hint}")
    match paths:
        case [_]:
            return ["check", *argv]
        case [old, _] if is_baseline_file(Path(old)):
            place = argv.index(old)
            return ["check", f"--baseline={old}", *argv[:place], *argv[place + 1 :]]
        case [_, _]:
            return ["diff", *argv]
    raise InputError("name a command, one run to check, or two to compare. See hipgauge --help.")


def _paths(argv: Sequence[str]) -> list[str]:
    """The words that are neither options of `check` and `diff`, nor their values."""
    parser = _OptionParser("hipgauge", "%(prog)s [OLD] RUN ...", add_help=False, conflict_handler="resolve")
    for command in ("check", "diff"):
        _define(parser, command)
    rest = parser.parse_known_args(argv)[1]
    return [word for place, word in enumerate(rest) if "--" in rest[:place] or not word.startswith("-")]
