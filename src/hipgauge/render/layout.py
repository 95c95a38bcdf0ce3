"""Fitting prose, tables and commands to a terminal's width, without shortening any of them."""

import re
import shlex
import unicodedata
from collections.abc import Callable, Iterator, Sequence

from hipgauge.render.report import Cell, Tone

Paint = Callable[[str, Tone], str]

GAP = 2
INDENT = 4
NARROW = 24
"""A column no wider than this keeps its width."""

_FIGURE = re.compile(r"[-+−±<>~(\[]* ?\d|-$|n/a$")


def cell_len(text: str) -> int:
    """The columns that printable text takes on a terminal."""
    if text.isascii():
        return len(text)
    spacing = (one for one in text if unicodedata.category(one) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(one) in ("W", "F") else 1 for one in spacing)


def wrap(text: str, width: int, first: str = "", rest: str = "") -> list[str]:
    """Break at spaces. A word longer than a line breaks after a slash, where it has one."""
    lines, line, empty = [], first, True
    for word in text.split():
        for index, piece in enumerate(_pieces(word, width - max(len(first), len(rest)))):
            joined = line + ("" if empty or index else " ") + piece
            if cell_len(joined) > width and not empty:
                lines.append(line)
                joined = rest + piece
            line, empty = joined, False
    return [*lines, line]


def _pieces(word: str, width: int) -> list[str]:
    if cell_len(word) <= width:
        return [word]
    return [piece for part in re.split(r"(?<=/)", word) for piece in _chopped(part, width)]


def _chopped(text: str, width: int) -> list[str]:
    pieces = [""]
    for character in text:
        if pieces[-1] and cell_len(pieces[-1] + character) > width:
            pieces.append("")
        pieces[-1] += character
    return pieces


def command(argv: Sequence[str], width: int) -> list[str]:
    """Lines that a shell reads as this one command."""
    lines = [" "]
    for word in argv:
        first, *others = _quoted_pieces(word, width - INDENT - 2)
        if lines[-1].strip() and cell_len(f"{lines[-1]} {first} \\") > width:
            lines[-1] += " \\"
            lines.append(" " * (INDENT - 1))
        lines[-1] += f" {first}"
        for piece in others:  # an indent here would split the word
            lines[-1] += "\\"
            lines.append(piece)
    return lines


def _quoted_pieces(word: str, width: int) -> list[str]:
    def fits(text: str) -> bool:
        return cell_len(shlex.quote(text)) <= width

    pieces = [""]
    for part in re.split(r"(?<=[|/])", word):
        for unit in [part] if fits(part) else part:
            if pieces[-1] and not fits(pieces[-1] + unit):
                pieces.append("")
            pieces[-1] += unit
    return [shlex.quote(piece) for piece in pieces]


def holds_figures(column: Sequence[Cell]) -> bool:
    """Whether a column is best aligned to the right."""
    filled = [cell for cell in column if cell.text]
    return bool(filled) and all(_FIGURE.match(cell.text) and len(cell.text) <= NARROW for cell in filled)


def table(rows: Sequence[Sequence[Cell]], width: int, paint: Paint) -> Iterator[str]:
    """Lay out a header and its rows. Columns too many for one table continue in another."""
    columns = list(zip(*rows, strict=True))
    for index, band in enumerate(_bands(columns, width)):
        if index:
            yield ""
        widths = _widths(band, width)
        right = [holds_figures(column[1:]) for column in band]
        for row in zip(*band, strict=True):
            yield from _row(row, widths, right, width, paint)


def _natural(column: Sequence[Cell]) -> int:
    return max(cell_len(cell.text) for cell in column)


def _least(column: Sequence[Cell]) -> int:
    return _natural(column) if _natural(column) <= NARROW else min(cell_len(column[0].text), NARROW)


def _bands(columns: Sequence[Sequence[Cell]], width: int) -> list[list[Sequence[Cell]]]:
    bands = [list(columns[:2])] if columns else []
    for column in columns[2:]:
        is_last_prose = column is columns[-1] and _natural(column) > NARROW
        if not is_last_prose and sum(_least(c) + GAP for c in bands[-1]) + _least(column) > width:
            bands.append([columns[0]])
        bands[-1].append(column)
    return bands


def _widths(columns: Sequence[Sequence[Cell]], width: int) -> list[int]:
    """Give each column its least width, then share the rest out from the left."""
    widths = [_least(column) for column in columns]
    for index, column in enumerate(columns):
        spare = max(0, width - sum(widths) - GAP * (len(widths) - 1))
        fitting = (n for cell in column if (n := cell_len(cell.text)) <= widths[index] + spare)
        widths[index] = max(widths[index], max(fitting, default=0))
    return widths


def _row(
    cells: Sequence[Cell], widths: Sequence[int], right: Sequence[bool], width: int, paint: Paint
) -> Iterator[str]:
    """Columns are tab stops: a cell that overruns its own sends the next one to a new line."""
    line, used, stop = "", 0, 0
    for cell, room, flush_right in zip(cells, widths, right, strict=True):
        length = cell_len(cell.text)
        start = stop + (max(0, room - length) if flush_right else 0)
        stop += room + GAP
        if not length:
            continue
        overflows = start + length > width
        if used and (overflows or used + GAP > start):
            yield line
            line, used = "", 0
        if overflows:
            indent = " " * INDENT
            yield from (paint(s, cell.tone) for s in wrap(cell.text, width, indent if start else "", indent))
        else:
            line, used = line + " " * (start - used) + paint(cell.text, cell.tone), start + length
    if used:
        yield line
