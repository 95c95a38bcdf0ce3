"""Charts that several commands share."""

from collections.abc import Mapping

from hipgauge.model import Run
from hipgauge.report import LineChart, Series
from hipgauge.sweeps import size_sweeps

MIN_SIZES = 3


def size_charts(runs: Mapping[str, Run]) -> list[LineChart]:
    """Time, and bandwidth where bytes move, against size, with a curve for each labelled run."""
    sweeps = {label: size_sweeps(run) for label, run in runs.items()}
    charts = []
    for stem in sorted({stem for found in sweeps.values() for stem in found}):
        sides = {label: found[stem] for label, found in sweeps.items() if stem in found}
        if max(map(len, sides.values())) < MIN_SIZES:
            continue
        times = [Series(label, [p.size for p in s], [p.time for p in s]) for label, s in sides.items()]
        charts.append(LineChart(stem, "size", "time", times, x_unit="bytes", y_unit="ns"))
        if any(runs[label].repetitions(s[0].name, "bytes_per_second") for label, s in sides.items()):
            rates = [
                Series(t.label, t.x, [1e9 * x / y for x, y in zip(t.x, t.y, strict=True)]) for t in times
            ]
            charts.append(LineChart(stem, "size", "bandwidth", rates, x_unit="bytes", y_unit="bytes/s"))
    return charts
