"""A `Report` becomes a document. Each format is a module with `render(report) -> str`, named in `FORMATS`.

Every string in a report is untrusted, so pass it through `printable` and escape it.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the command line imports this package even where its dependencies are missing
    from hipgauge.render.report import Report

FORMATS = ("text", "json", "markdown", "csv", "html", "junit", "prometheus", "hostlist")
TREE_FORMATS = ("callgrind", "folded")
"""For profile viewers. They hold nothing but `Report.call_trees`."""


def render(report: "Report", format_name: str) -> str:
    document: str = import_module(f"hipgauge.render.{format_name}").render(report.without_repeats())
    return document
