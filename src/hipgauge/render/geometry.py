"""Where a chart's marks go. The templates draw them: a plotting library takes seconds over dozens."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hipgauge import units
from hipgauge.render.report import IntervalChart, LineChart, Tone

_LABELS: dict[str, Callable[[float], str]] = {
    "bytes": units.size,
    "ns": units.duration,
    "bytes/s": units.bandwidth,
}
_MAX_TICKS = 6
_CHANGE_TICKS = (
    (-0.02, -0.01, 0, 0.01, 0.02),
    (-0.04, -0.02, 0, 0.02, 0.04),
    (-0.1, -0.05, 0, 0.05, 0.1),
    (-0.15, -0.1, 0, 0.1, 0.2),
    (-0.25, -0.15, 0, 0.2, 0.4),
    (-0.4, -0.2, 0, 0.3, 0.6),
    (-0.5, -0.3, 0, 0.5, 1),
    (-0.75, -0.5, 0, 1, 3),
    (-0.9, -0.7, 0, 2, 9),
)
"""The axes that an interval chart chooses from, narrowest first."""


@dataclass(frozen=True, slots=True)
class Mark:
    """Positions are percentages of the plotting area, from the left and from the top."""

    x: float
    y: float
    label: str


@dataclass(frozen=True, slots=True)
class Plot:
    x_ticks: list[Mark]
    y_ticks: list[Mark]
    curves: list[tuple[str, list[Mark]]]


@dataclass(frozen=True, slots=True)
class Bar:
    label: str
    tone: Tone
    low: float
    centre: float
    high: float
    change: str
    interval: str


@dataclass(frozen=True, slots=True)
class Forest:
    ticks: list[Mark]
    bars: list[Bar]


@dataclass(frozen=True, slots=True)
class _LogAxis:
    low: float
    high: float
    unit: str

    @classmethod
    def around(cls, values: Sequence[float], unit: str) -> "_LogAxis":
        low, high = math.log(min(values, default=1)), math.log(max(values, default=1))
        # A flat curve should look flat, so the axis spans at least a factor of two.
        margin = max(0.05 * (high - low), (math.log(2) - (high - low)) / 2)
        return cls(low - margin, high + margin, unit)

    def position(self, value: float) -> float:
        return round(100 * (math.log(value) - self.low) / (self.high - self.low), 2)

    def label(self, value: float) -> str:
        return _LABELS.get(self.unit, "{:.3g}".format)(value)

    def ticks(self) -> list[float]:
        """The finest round values that do not crowd the axis."""
        base = 2.0 if self.unit == "bytes" else 10.0
        powers = range(math.floor(self.low / math.log(base)), math.ceil(self.high / math.log(base)) + 1)
        ladders = [] if self.unit == "bytes" else [(1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3)]
        choices = [[m * base**p for p in powers for m in ladder] for ladder in ladders]
        choices += ([base**p for p in powers if p % stride == 0] for stride in (1, 2, 4, 5, 10, 20, 50))
        inside = ([value for value in choice if 0 <= self.position(value) <= 100] for choice in choices)
        return next((ticks for ticks in inside if len(ticks) <= _MAX_TICKS), [])


def plot(chart: LineChart) -> Plot:
    points = [
        [(x, y) for x, y in zip(series.x, series.y, strict=True) if 0 < x < 1e99 and 0 < y < 1e99]
        for series in chart.series
    ]
    across = _LogAxis.around([x for curve in points for x, _ in curve], chart.x_unit)
    up = _LogAxis.around([y for curve in points for _, y in curve], chart.y_unit)

    def mark(x: float, y: float) -> Mark:
        return Mark(across.position(x), round(100 - up.position(y), 2), f"{across.label(x)}: {up.label(y)}")

    return Plot(
        [Mark(across.position(x), 100, across.label(x)) for x in across.ticks()],
        [Mark(0, round(100 - up.position(y), 2), up.label(y)) for y in up.ticks()],
        [(s.label, [mark(*point) for point in curve]) for s, curve in zip(chart.series, points, strict=True)],
    )


def forest(chart: IntervalChart) -> Forest:
    """Bars on a logarithmic axis, so that twice as slow and twice as fast lie equally far from zero."""
    intervals = [interval for interval in chart.intervals if not math.isnan(interval.change)]
    ends = sorted(abs(_log(end)) for i in intervals for end in (i.low, i.high) if math.isfinite(_log(end)))
    # The axis holds every change, but a few very wide intervals may run off it.
    needed = max([0, *(abs(_log(i.change)) for i in intervals), *ends[: math.ceil(0.9 * len(ends))]])
    ticks = next((ticks for ticks in _CHANGE_TICKS if _log(ticks[-1]) >= needed), _CHANGE_TICKS[-1])

    def position(change: float) -> float:
        return round(min(100, max(0, 50 + 43 * _log(change) / _log(ticks[-1]))), 2)

    return Forest(
        [Mark(position(change), 0, f"{change:+.0%}" if change else "0") for change in ticks],
        [
            Bar(
                i.label,
                i.tone,
                0 if math.isnan(i.low) else position(i.low),
                position(i.change),
                100 if math.isnan(i.high) else position(i.high),
                units.percent(i.change),
                f"{units.percent(i.low)} to {units.percent(i.high)}",
            )
            for i in intervals
        ],
    )


def _log(change: float) -> float:
    return -math.inf if change <= -1 else math.log1p(change)
