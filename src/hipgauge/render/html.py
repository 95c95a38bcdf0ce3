"""A report as one self-contained page."""

import shlex
from collections.abc import Sequence
from functools import cache
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hipgauge import __version__
from hipgauge.render import geometry
from hipgauge.render.layout import holds_figures
from hipgauge.render.printable import printable
from hipgauge.render.report import Block, Report, Table


def render(report: Report) -> str:
    return environment().get_template("report.html").render(report=report)


@cache
def environment() -> Environment:
    """The templates. `base.html` is the frame of any page, and `blocks.html` draws a report's blocks."""
    templates = Environment(
        loader=PackageLoader("hipgauge.render"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(version=__version__, plot=geometry.plot, forest=geometry.forest)
    templates.filters.update(by_kind=_by_kind, figure_columns=_figure_columns, shell=shlex.join)
    return templates


def _finalize(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _by_kind(blocks: Sequence[Block]) -> list[tuple[str, list[Block]]]:
    """Neighbouring blocks of one kind, so that charts can share a grid."""
    return [(kind.__name__, list(group)) for kind, group in groupby(blocks, type)]


def _figure_columns(table: Table) -> list[bool]:
    return [holds_figures(column) for column in zip(*table.rows, strict=True)]
