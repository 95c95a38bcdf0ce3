"""The rows of the other judges, as changes in time."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from hipgauge.compare.comparison import DiffRow
from hipgauge.metric import TYPICAL_TIMES
from hipgauge.workload.cost import RowShift

if TYPE_CHECKING:  # the gate needs NumPy, which `diff` does not
    from hipgauge.gate import GateRow


def of_comparison(rows: Iterable[DiffRow]) -> Iterator[RowShift]:
    for row in rows:
        if row.metric not in TYPICAL_TIMES or row.old is None or row.change is None:
            continue
        if row.low is not None and row.high is not None:
            yield RowShift(row.name, row.old, row.change, row.low, row.high)


def of_gate(rows: Iterable["GateRow"]) -> Iterator[RowShift]:
    """A row's limit is how far noise may have moved it, either way."""
    for row in rows:
        if row.metric not in TYPICAL_TIMES or row.reference is None or row.change is None:
            continue
        if row.band is not None:
            ratio, noise = 1 + row.change, 1 + row.band
            yield RowShift(row.name, row.reference, row.change, ratio / noise - 1, ratio * noise - 1)
