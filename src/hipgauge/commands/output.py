"""Where a report goes, and in which format."""

import argparse
import contextlib
import io
from dataclasses import replace
from pathlib import Path

from hipgauge.commands import Streams
from hipgauge.commands.stored import require_harmless
from hipgauge.files import is_stream, write_atomically
from hipgauge.render import FORMATS, TREE_FORMATS, render, text
from hipgauge.render.printable import encoding_of, printable
from hipgauge.render.report import Report, Table

SUFFIXES = {
    ".json": "json",
    ".md": "markdown",
    ".csv": "csv",
    ".html": "html",
    ".htm": "html",
    ".xml": "junit",
    ".prom": "prometheus",
    ".callgrind": "callgrind",
    ".folded": "folded",
}


class _Unchosen(str):
    """Tells the default format from the same one asked for."""


def add_format_arguments(
    parser: argparse.ArgumentParser, *, junit: bool, hostlist: bool = False, trees: bool = False
) -> None:
    formats = [name for name in FORMATS if {"junit": junit, "hostlist": hostlist}.get(name, True)]
    formats += TREE_FORMATS if trees else ()
    group = parser.add_argument_group("report")
    group.add_argument(
        "--format", choices=formats, default=_Unchosen("text"), help="default: by FILE's suffix, else text"
    )
    group.add_argument("--output", type=Path, metavar="FILE", help="write the report here, not to stdout")
    group.add_argument("--all-rows", action="store_true", help="leave no row out of text and Markdown")
    parser.set_defaults(prepare=_settle, formats=formats)


def _settle(args: argparse.Namespace, streams: Streams) -> None:
    """Before the command executes, decide where its report goes and in which format."""
    args.output = None if args.output == Path("-") else args.output
    implied = args.output and SUFFIXES.get(args.output.suffix.lower())
    if implied and isinstance(args.format, _Unchosen):
        if implied in args.formats:
            args.format = implied
        else:
            warn(streams, f"{args.output} will hold plain text: this command has no {implied} format")
    _spare_stored_data(args)


def emit(report: Report, args: argparse.Namespace, streams: Streams, *, one_line: bool = False) -> int:
    """Write the report where `args` says, and its warnings to standard error. Returns its exit code.

    With `one_line`, the headline is all that the terminal gets, unless it is asked for another format.
    """
    blocks = [replace(b, brief=None) if args.all_rows and isinstance(b, Table) else b for b in report.blocks]
    labels = {**labels_of(getattr(args, "reporter", ""), args.output), **report.labels}
    report = replace(report.without_repeats(), blocks=blocks, labels=labels)
    if one_line and (args.output is not None or args.format == "text"):
        _spare_stored_data(args)
        if args.output is not None:
            write_atomically(args.output, render(report, args.format))
        with _reader_may_leave():
            print(printable(report.headline, encoding_of(streams.out)), file=streams.out, flush=True)
        return report.exit_code
    if args.output is None and args.format == "text":
        with _reader_may_leave():
            streams.out.write(text.render(report, text.Terminal.of(streams.out)))
            streams.out.flush()
    else:
        _spare_stored_data(args)  # again, for what the command has stored since
        _deliver(render(report, args.format), args.output, streams)
    with _reader_may_leave():
        if args.output is not None or args.format == "hostlist":  # a log should say why the job failed
            streams.err.write(text.render(replace(report, blocks=()), text.Terminal.of(streams.err)))
        elif args.format in ("csv", "prometheus"):
            warn(streams, *report.notices)
        warn(streams, *report.warnings)
    return report.exit_code


def labels_of(command: str, output: Path | None) -> dict[str, str]:
    """node_exporter drops a series that an earlier file had, so each names its file."""
    return {"command": command, "report": output.stem if output and not is_stream(output) else ""}


def _deliver(document: str, output: Path | None, streams: Streams) -> None:
    """Write a document as UTF-8, whatever the locale, to a file or else to standard output."""
    if output is not None:
        write_atomically(output, document)
        return
    with _reader_may_leave():
        if isinstance(streams.out, io.TextIOWrapper):
            streams.out.reconfigure(encoding="utf-8")
        streams.out.write(document)
        streams.out.flush()


def warn(streams: Streams, *warnings: str) -> None:
    terminal = text.Terminal.of(streams.err)
    streams.err.writelines(f"{line}\n" for warning in warnings for line in terminal.warning(warning))


def _spare_stored_data(args: argparse.Namespace) -> None:
    if args.output is not None:
        values = [value for key, value in vars(args).items() if key != "output"]
        named = [item for value in values for item in (value if isinstance(value, list) else [value])]
        if baseline := getattr(args, "file", None):  # it is text, which keeps a last slash
            named.append(Path(baseline))
        require_harmless(args.output, args.format, [path for path in named if isinstance(path, Path)])


def _reader_may_leave() -> contextlib.suppress:
    """`hipgauge check RUN | head -1` still exits with the verdict."""
    return contextlib.suppress(BrokenPipeError)
