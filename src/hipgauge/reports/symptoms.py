"""Stalls, leaks and busy threads that one run shows by itself, with nothing to compare it with."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hipgauge import units
from hipgauge.metric import MEAN, Metric
from hipgauge.model import is_control
from hipgauge.render.report import Finding, Tone
from hipgauge.reports.why import symptom
from hipgauge.summary.summaries import Summaries

_MOST_TOLD = 10


class Symptom(NamedTuple):
    name: str
    metric: Metric
    size: float
    text: str


def symptoms(summaries: Summaries) -> list[Symptom]:
    """Each value that is beyond its tolerance from that of a flawless call. The largest come first."""
    found = []
    for name in (name for name in summaries.run.names if summaries.coverage.is_ours and not is_control(name)):
        values, time = summaries.all_of(name), summaries.time(name)
        details = {metric.name: (0.0, summary.value) for metric, summary in values.items()}
        for metric in (metric for metric in values if metric.judged and not metric.counted):
            size = metric.cost(values[metric].value) - metric.cost(1 if metric == MEAN else 0)
            text = symptom(metric, values[metric].value, details, time.value if time else None)
            if text and size > math.log1p(metric.tolerance or 0):
                found.append(Symptom(name, metric, size, text))
    return sorted(found, key=lambda one: -one.size)


def symptom_findings(found: Sequence[Symptom]) -> Iterator[Finding]:
    """One for each kind of operation."""
    related = defaultdict(list)
    for one in found:
        related[one.metric, *one.name.split("/")[:2]].append(one)
    groups = list(related.values())
    for worst, *others in groups[:_MOST_TOLD]:
        alike = [f"Likewise: {units.listed([one.name for one in others])}."] if others else []
        yield Finding(f"{worst.name}: {worst.text}.", Tone.UNSURE, alike)
    if rest := [group[0].name for group in groups[_MOST_TOLD:]]:
        yield Finding(f"Smaller stalls, leaks or busy threads: {units.listed(rest, 6)}.", Tone.UNSURE)
