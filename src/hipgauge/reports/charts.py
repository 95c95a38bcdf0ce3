"""Charts that several commands share."""

from collections.abc import Mapping

from hipgauge.metric import BANDWIDTH, INSTRUCTIONS
from hipgauge.render.report import Curve, LineChart
from hipgauge.summary.summaries import Summaries
from hipgauge.summary.sweeps import size_sweeps

MIN_SIZES = 3

# Bandwidth is as the benchmark reports it: a copy in both directions moves twice its size.
_BESIDE_TIME = {"bandwidth": BANDWIDTH, "work": INSTRUCTIONS}


def size_charts(runs: Mapping[str, Summaries]) -> list[LineChart]:
    """Time against size, with bandwidth and work where there are any, and a curve for each labelled run."""
    sweeps = {label: size_sweeps(summaries) for label, summaries in runs.items()}
    charts = []
    for stem in sorted({stem for found in sweeps.values() for stem in found}):
        sides = {label: found[stem] for label, found in sweeps.items() if stem in found}
        if max(map(len, sides.values())) < MIN_SIZES:
            continue
        times = [Curve(label, [p.size for p in s], [p.time for p in s]) for label, s in sides.items()]
        charts.append(LineChart(stem, "size", "time", times, x_unit="bytes", y_unit="ns"))
        for title, metric in _BESIDE_TIME.items():
            found = {
                label: {p.size: summary.value for p in points if (summary := runs[label].of(p.name, metric))}
                for label, points in sides.items()
            }
            if any(found.values()):
                curves = [
                    Curve(label, list(values), list(values.values())) for label, values in found.items()
                ]
                charts.append(LineChart(stem, "size", title, curves, "bytes", metric.unit or metric.name))
    return charts
