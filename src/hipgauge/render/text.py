"""A report for the terminal."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TextIO

from hipgauge.render import layout
from hipgauge.render.printable import encoding_of, printable
from hipgauge.render.report import Cell, Command, Finding, Paragraph, Report, Table, Tone

WIDTH = 80
_COLOURS = {Tone.GOOD: "32", Tone.BAD: "31", Tone.UNSURE: "33"}


@dataclass(frozen=True, slots=True)
class Terminal:
    """What the place that shows the text can do. The defaults suit a file."""

    width: int = WIDTH
    colour: bool = False
    encoding: str = "utf-8"

    @classmethod
    def of(cls, stream: TextIO) -> "Terminal":
        if not stream.isatty():
            return cls(encoding=encoding_of(stream))
        try:
            width = os.get_terminal_size(stream.fileno()).columns or WIDTH
        except OSError:
            width = WIDTH
        colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return cls(max(width, 60), colour, encoding_of(stream))

    def paint(self, text: str, tone: Tone = Tone.PLAIN, *, bold: bool = False) -> str:
        codes = ";".join(filter(None, ("1" if bold else "", _COLOURS.get(tone))))
        return f"\x1b[{codes}m{text}\x1b[0m" if self.colour and codes else text

    def prose(self, text: str, tone: Tone = Tone.PLAIN, *, bold: bool = False, hang: str = "") -> list[str]:
        lines = layout.wrap(printable(text, self.encoding), self.width, rest=hang)
        return [self.paint(line, tone, bold=bold) for line in lines]

    def warning(self, text: str) -> list[str]:
        return self.prose(f"warning: {text}", Tone.UNSURE, hang="  ")


def render(report: Report, terminal: Terminal | None = None) -> str:
    """With a terminal, warnings are left to standard error. A file must carry its own."""
    shown = terminal or Terminal()
    opening = shown.prose(report.headline, report.tone, bold=True)
    opening += (line for notice in report.notices for line in shown.prose(notice, Tone.UNSURE))
    sections = [opening]
    for block in report.blocks:
        match block:
            case Paragraph() if block.text:
                sections.append(shown.prose(block.text))
            case Finding():
                lines = (printable(line, shown.encoding) for line in block.lines)
                below = [part for line in lines for part in layout.wrap(line, shown.width, "  ", "    ")]
                sections.append([*shown.prose(block.text, block.tone), *below])
            case Table() if block.rows[: block.brief]:
                sections.append(list(_table(block, shown)))
            case Command():
                argv = [printable(word, shown.encoding) for word in block.argv]
                sections.append([*shown.prose(block.title, bold=True), *layout.command(argv, shown.width)])
    if terminal is None:
        sections.append([line for warning in report.warnings for line in shown.warning(warning)])
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def _table(table: Table, terminal: Terminal) -> Iterator[str]:
    shown = table.first(table.brief)
    if table.title:
        yield from terminal.prose(table.title, bold=True)
    rows = [[Cell(title) for title in shown.columns], *shown.rows]
    safe = [[Cell(printable(cell.text, terminal.encoding), tone=cell.tone) for cell in row] for row in rows]
    yield from layout.table(safe, terminal.width, terminal.paint)
    if hidden := len(table.rows) - len(shown.rows):
        yield f"({hidden} more: see --all-rows)"
