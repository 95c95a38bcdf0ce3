"""The first lines of a comparison: the verdict, and for a pass, what it ruled out."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median_high

from hipgauge import units
from hipgauge.compare.comparison import Comparison
from hipgauge.compare.evidence import Paired
from hipgauge.errors import ExitCode
from hipgauge.reports.diff_tables import CHANGED
from hipgauge.verdict import Conclusion, Verdict


def headline(reference: str, sides: Mapping[str, Comparison], conclusion: Conclusion) -> str:
    sentences = [f"{label} against {reference}: {_tally(side)}." for label, side in sides.items()]
    if conclusion.exit_code is ExitCode.CANNOT_VOUCH:
        sentences.insert(0, f"{conclusion.doubts[0]}.")
    elif conclusion.exit_code is ExitCode.PASS:
        sentences.insert(0, _ruled_out(list(sides.values())))
    return " ".join([f"{conclusion.word.upper()}:", *sentences])


def _ruled_out(comparisons: Sequence[Comparison]) -> str:
    """What a pass means, and what would see more."""
    rows = [row for side in comparisons for row in side.rows if row.verdict is not Verdict.WAIVED]
    highs = sorted(max(row.high, row.threshold or 0) for row in rows if row.high is not None)
    bands = [row.work.band for row in rows if row.work and row.work.vouches and row.work.band]
    work = (
        f"no more work over {median_high(bands):.0%} on {units.count(len(bands), 'benchmark')}"
        if bands
        else ""
    )
    if not highs or not math.isfinite(most := highs[len(highs) * 9 // 10]):
        return f"{work or 'nothing is proven slower'}; time could rule out nothing."
    paired = all(isinstance(side.evidence, Paired) for side in comparisons)
    more = f"; {'more pairs' if paired else 'ab'} would see more" * any(map(is_vague, comparisons))
    if highs[-1] <= 1.5 * most:
        time = f"no slowdown over {_rounded_up(highs[-1])}{more}."
    else:
        rest = f" None over {_rounded_up(highs[-1])} on any." if math.isfinite(highs[-1]) else ""
        time = f"no slowdown over {_rounded_up(most)} on 9 benchmarks in 10{more}.{rest}"
    return f"{time} And {work}." if work else time


def _rounded_up(change: float) -> str:
    return f"{math.ceil(100 * change - 1e-6)}%"


def is_vague(comparison: Comparison) -> bool:
    counts = Counter(row.verdict for row in comparison.rows)
    return counts[Verdict.INCONCLUSIVE] > counts[Verdict.OK]


def _tally(comparison: Comparison) -> str:
    counts = Counter(row.verdict for row in comparison.rows if not row.never_measured)
    worse, better = counts.pop(Verdict.REGRESSED, 0), counts.pop(Verdict.IMPROVED, 0)
    by_work = any(row.work and row.work.verdict is row.verdict in CHANGED for row in comparison.rows)
    changed = f"{worse} regressed, {better} improved" if by_work else f"{worse} slower, {better} faster"
    return ", ".join([changed, *(f"{count} {verdict}" for verdict, count in counts.items())])
