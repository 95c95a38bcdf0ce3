"""Lines of CSV as cells, for results and profiles alike."""

import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from hipgauge.errors import InputError


def delimiter_of(header: str) -> str:
    """Spreadsheets write semicolons or tabs in place of commas. Empty if the line has none of these."""
    return found[0] if (found := re.search("[,;\t]", header)) else ""


def csv_rows(lines: Iterable[tuple[int, str]], delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, after the number of its last line. It takes no more lines than it needs."""
    number = 0

    def texts() -> Iterator[str]:
        nonlocal number
        for number, text in lines:  # noqa: B007
            yield text

    try:
        for cells in csv.reader(texts(), delimiter=delimiter, skipinitialspace=True):
            yield number, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"{path}: line {number}: not valid CSV: {error}") from error
