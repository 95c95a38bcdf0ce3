"""A report as Markdown, for a pull request comment."""

import re
import shlex
from collections.abc import Iterable, Iterator

from hipgauge import units
from hipgauge.render.layout import holds_figures
from hipgauge.render.printable import printable
from hipgauge.render.report import Block, Cell, Command, Details, Finding, Paragraph, Report, Table, Tone

_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;", "|": "&#124;", "`": "&#96;"}
_TOKEN = re.compile(r"(?P<word>[^ <>&|`\\\[\]]+)|[^ ]")
_LINKED = re.compile(r"@|://|www\.|[#!]\d|\bGH-\d|(?<![^\W_]):[\w+-]+:", re.IGNORECASE)
"""What forges turn into links, mentions and emoji even when it is escaped. Only code is left alone."""
_MARKUP = re.compile(r"[*~$\\\[\]#{]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^( *)(\d*)([-+=/]|(?<=\d)[.)](?= |$))")


def render(report: Report) -> str:
    sections = [f"### {escape(report.headline)}"]
    sections += (f"> {_paragraph(notice)}" for notice in report.notices)
    fold = next((place for place, block in enumerate(report.blocks) if block == Details()), None)
    sections += _sections(report.blocks[:fold])
    rest = [] if fold is None else list(filter(None, _sections(report.blocks[fold:])))
    if report.warnings:
        rest += ("#### Warnings", "\n".join(f"- {_paragraph(text)}" for text in report.warnings))
    if fold is not None and rest:
        warned = f", with {units.count(len(report.warnings), 'warning')}" if report.warnings else ""
        rest = [f"<details><summary>Details{warned}</summary>", *rest, "</details>"]
    return "\n\n".join(filter(None, [*sections, *rest])) + "\n"


def _sections(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Paragraph():
                yield _paragraph(block.text)
            case Finding():
                below = (f"  - {_paragraph(line)}" for line in block.lines if line.strip())
                yield "\n".join([f"- {_paragraph(block.text)}", *below])
            case Table() if block.rows[: block.brief]:
                yield from _table(block)
            case Command():
                yield from (_paragraph(block.title), _code(shlex.join(map(printable, block.argv))))


def escape(text: str) -> str:
    return _TOKEN.sub(_escape_token, printable(text).strip())


def _escape_token(token: re.Match[str]) -> str:
    if token["word"] and (_LINKED.search(token[0]) or "::" in token[0]):
        code = token[0].rstrip(".,;")
        return f"`{code}`{token[0].removeprefix(code)}"
    return _ENTITIES.get(token[0]) or _MARKUP.sub(r"\\\g<0>", token[0])


def _paragraph(text: str) -> str:
    return _BLOCK_START.sub(r"\1\2\\\3", escape(text))


def _code(line: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", line))])
    return f"{fence}sh\n{line}\n{fence}"


def _table(table: Table) -> Iterator[str]:
    shown = table.first(table.brief)
    if table.title:
        yield f"#### {escape(table.title)}"
    rule = ("--:" if holds_figures(column) else ":--" for column in zip(*shown.rows, strict=True))
    lines = [map(escape, shown.columns), rule, *(map(_cell, row) for row in shown.rows)]
    yield "\n".join(map(_line, lines))
    if hidden := len(table.rows) - len(shown.rows):
        yield f"{hidden} more: see `--all-rows`."


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(cell: Cell) -> str:
    text = escape(cell.text)
    return f"**{text}**" if text and cell.tone is Tone.BAD else text
