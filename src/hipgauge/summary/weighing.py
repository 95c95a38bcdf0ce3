"""The rules by which further evidence changes a row's verdict. `check` and `diff` share them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TypeVar

from hipgauge import remarks, units
from hipgauge.stats.constants import CLEARLY_BEYOND, FEWEST_TO_SINGLE_ONE_OUT, GROSSLY_BEYOND
from hipgauge.summary.controls import Distrust
from hipgauge.verdict import Row, Verdict, WorkChange

R = TypeVar("R", bound=Row)


def despite_scatter(row: R, excesses: Collection[float]) -> R:
    """A run's own scatter widens its band, and so may cast doubt. It must never acquit.

    `excesses` says how far each process lies beyond the band that would hold without that scatter.
    """
    if row.verdict is Verdict.REGRESSED:
        return row
    few = len(excesses) < FEWEST_TO_SINGLE_ONE_OUT  # and so easily disturbed together
    bars = (GROSSLY_BEYOND if few else CLEARLY_BEYOND, GROSSLY_BEYOND)
    clear, gross = (sum(excess > bar for excess in excesses) for bar in bars)
    note = remarks.FAR_SLOWER.format(slow=clear, processes=len(excesses))
    if 2 * clear > len(excesses):
        return replace(row, verdict=Verdict.REGRESSED, note=note, blind=False)
    if gross > 1 or 2 * clear >= max(len(excesses), FEWEST_TO_SINGLE_ONE_OUT):
        return in_doubt(row, remarks.SOMETIMES_FAR_SLOWER, note)
    return row


def despite_controls(rows: Sequence[R], slower: Collection[str], distrust: Distrust) -> list[R]:
    """`slower` names the rows that regressed unless the distrusted controls are believed."""
    cleared = {row.name for row in rows if row.name in slower and row.verdict is not Verdict.REGRESSED}
    if len(cleared) <= distrust.excusable * len(rows):
        return list(rows)
    note = remarks.UNLESS_BELIEVED.format(controls=units.listed(distrust.controls, 1))
    return [in_doubt(row, distrust.cause, note) if row.name in cleared else row for row in rows]


def with_work(row: R, work: WorkChange | None, *, judges: bool = True) -> R:
    """More work is a regression, unless the time is shown to have improved. Less is no proof of a gain."""
    row = replace(row, work=work)
    if work is None or not judges or row.verdict is Verdict.REGRESSED:
        return row
    if row.obstacle() and work.verdict is not Verdict.REGRESSED:
        return row  # no count makes up for a figure that is lost
    if work.verdict is Verdict.MISSING:
        return in_doubt(row, remarks.COUNT_LOST, work.note)
    if row.change is None and work.note:
        return in_doubt(replace(row, expected=True), remarks.WORK_MOVED, work.note)
    if row.change is None:
        row = replace(row, verdict=work.verdict, note="", expected=True)
    elif row.verdict is Verdict.IMPROVED:
        return row
    if work.verdict is Verdict.REGRESSED:
        return replace(row, verdict=Verdict.REGRESSED)
    if work.verdict is Verdict.INCONCLUSIVE and (work.change or 0) > 0:
        return replace(row, verdict=Verdict.INCONCLUSIVE, note=remarks.UNSTEADY_COUNT)
    return row


def in_doubt(row: R, doubt: str, note: str) -> R:
    return replace(row, verdict=Verdict.INCONCLUSIVE, doubt=doubt, note=note)
