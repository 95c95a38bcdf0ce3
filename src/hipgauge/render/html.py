"""A report as one self-contained page. The browser draws its charts, with `templates/charts.js`."""

import shlex
from itertools import groupby

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hipgauge import __version__, units
from hipgauge.render.board_data import board_data, web_address
from hipgauge.render.json import strict
from hipgauge.render.layout import holds_figures
from hipgauge.render.printable import printable
from hipgauge.render.report import Report


def render(report: Report) -> str:
    templates = Environment(
        loader=PackageLoader("hipgauge.render"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters.update(
        by_kind=lambda blocks: [(kind.__name__, list(group)) for kind, group in groupby(blocks, type)],
        figure_columns=lambda table: list(map(holds_figures, zip(*table.rows, strict=True))),
        plain=lambda value: strict(value, printable),
        board_data=board_data,
        web_address=web_address,
        percent=units.percent,
        shell=shlex.join,
    )
    return templates.get_template("page.html").render(report=report, version=__version__)
