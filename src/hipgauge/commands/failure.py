"""What becomes of the `--output` file when a command ends in an error: it must not go on saying pass."""

import argparse
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hipgauge.commands import COMMANDS
from hipgauge.commands.output import SUFFIXES, labels_of
from hipgauge.commands.stored import require_harmless
from hipgauge.errors import ExitCode, InputError
from hipgauge.files import is_stream, real_path, write_atomically
from hipgauge.render import render
from hipgauge.render.report import Report

_WATCHED = ("prometheus", "junit")
"""No file at all looks like good news to what reads these, so they are written even for the first time."""
_CAN_TELL = (*_WATCHED, "text", "markdown", "html", "json", "csv")


def replace_report(argv: Sequence[str], cause: str) -> None:
    """Put the cause in place of an earlier report. It takes `argv` as typed, since that may be the cause."""
    parser = argparse.ArgumentParser(add_help=False, exit_on_error=False)
    parser.add_argument("--output", type=Path, nargs="?")
    parser.add_argument("--format", nargs="?")
    args, rest = parser.parse_known_args(argv)
    if args.output in (None, Path("-")) or is_stream(args.output):
        return
    format_name = args.format or SUFFIXES.get(args.output.suffix.lower(), "text")
    if format_name not in _WATCHED and not args.output.exists():
        return
    command = argv[0] if argv[0] in COMMANDS else ""
    named = [Path(name) for word in rest[bool(command) :] for name in (word, word.partition("=")[2]) if name]
    try:
        require_harmless(args.output, format_name, named)
    except InputError:  # it is no report
        return
    if format_name in _CAN_TELL:
        with suppress(InputError):  # as on a full disk
            write_atomically(args.output, render(_report(command, cause, args.output), format_name))
            return
    real_path(args.output).unlink(missing_ok=True)


def _report(command: str, cause: str, output: Path) -> Report:
    cause = " ".join(cause.split("\n"))
    return Report(
        f"hipgauge {command}".strip(),
        f"NO VERDICT: {cause}",
        data={"verdict": "incomplete", "doubts": [cause]},
        records=[{"verdict": "incomplete", "note": cause}],
        exit_code=ExitCode.CANNOT_VOUCH,
        labels=labels_of(command, output),
    )
