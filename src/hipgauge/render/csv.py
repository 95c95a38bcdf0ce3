"""A report's records as CSV."""

import csv
import io

from hipgauge.render.json import strict
from hipgauge.render.printable import printable
from hipgauge.render.report import Report

_FORMULA_STARTS = ("=", "+", "-", "@")


def render(report: Report) -> str:
    columns = list(dict.fromkeys(key for record in report.records for key in record))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if columns:
        writer.writerow(map(_cell, columns))
    writer.writerows([_cell(record.get(key)) for key in columns] for record in report.records)
    return text.getvalue()


def _cell(value: object) -> object:
    value = strict(value)
    if isinstance(value, bool):
        return str(value).lower()
    if value is None or isinstance(value, int | float):
        return value
    # Spreadsheets in many locales start a new cell at a semicolon.
    parts = printable(str(value)).split(";")
    return ";".join(f"'{part}" if part.lstrip(' "').startswith(_FORMULA_STARTS) else part for part in parts)
