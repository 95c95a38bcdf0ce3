"""Charts that several commands share."""

from collections.abc import Mapping, Sequence

from hipgauge.figures.figure import Figures
from hipgauge.figures.sweeps import Point, size_sweeps
from hipgauge.metric import Metric
from hipgauge.model import Run
from hipgauge.render.report import Curve, LineChart

MIN_SIZES = 3


def size_charts(runs: Mapping[str, Run]) -> list[LineChart]:
    """Time, and bandwidth where bytes move, against size, with a curve for each labelled run."""
    sweeps = {label: size_sweeps(run) for label, run in runs.items()}
    charts = []
    for stem in sorted({stem for found in sweeps.values() for stem in found}):
        sides = {label: found[stem] for label, found in sweeps.items() if stem in found}
        if max(map(len, sides.values())) < MIN_SIZES:
            continue
        times = [Curve(label, [p.size for p in s], [p.time for p in s]) for label, s in sides.items()]
        charts.append(LineChart(stem, "size", "time", times, x_unit="bytes", y_unit="ns"))
        rates = [_bandwidth(label, runs[label], points) for label, points in sides.items()]
        if any(series.x for series in rates):
            charts.append(LineChart(stem, "size", "bandwidth", rates, x_unit="bytes", y_unit="bytes/s"))
    return charts


def _bandwidth(label: str, run: Run, points: Sequence[Point]) -> Curve:
    """As the benchmark reports it: a copy in both directions moves twice its size."""
    figures, rate = Figures(run), Metric.named("bytes_per_second")
    rates = [(p.size, figure.value) for p in points if (figure := figures.of(p.name, rate))]
    return Curve(label, [size for size, _ in rates], [rate for _, rate in rates])
