"""Trends as a dashboard: their report, then a chart of every benchmark."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hipgauge.history import Entry
from hipgauge.metric import ZERO
from hipgauge.render.report import Cell, Report, RunChart, RunCharts, Tone
from hipgauge.reports.differences import describe, in_words
from hipgauge.reports.trend import TONES
from hipgauge.reports.why import amount
from hipgauge.stats.arrays import Floats
from hipgauge.stats.constants import MIN_RUNS
from hipgauge.stats.estimate import Estimate
from hipgauge.trend.findings import LevelChange, Trend
from hipgauge.trend.timeline import Track, context_changes

PLOTTED_RUNS = 1000
"""A plot has no room for more. The tables still cover the whole history."""


def dashboard(report: Report, trends: Sequence[Trend]) -> Report:
    return replace(report, blocks=[*report.blocks, *map(_charts, trends)])


def _charts(trend: Trend) -> RunCharts:
    entries = trend.timeline.entries
    start = max(len(entries) - PLOTTED_RUNS, 0)
    findings = (*trend.steps, *trend.drifts)
    rank = {finding.key.name: place for place, finding in reversed(list(enumerate(findings)))}
    for track in trend.tracks:  # so that a benchmark's work stands beside its time
        rank.setdefault(track.key.name, len(findings) + len(rank))
    tracks = sorted(trend.tracks, key=lambda track: rank[track.key.name])
    return RunCharts(
        f"Every benchmark on {trend.latest.device}",
        [", ".join([f"run {e.id}", e.date, *map("=".join, e.tags.items())]) for e in entries[start:]],
        (entries[start].date[:10], entries[-1].date[:10]),
        {
            run - start: _difference(entries[run - 1], entries[run])
            for run in trend.timeline.gpu_software_changes
            if run > start
        },
        [_chart(t, start, findings) for t in tracks if np.isfinite(t.fit.series.values[start:]).any()],
    )


def _difference(old: Entry, new: Entry) -> str:
    return describe(in_words(context_changes(old, new), old.context, new.context))


def _chart(track: Track, start: int, findings: Sequence[LevelChange]) -> RunChart:
    fit, metric, level = track.fit, track.key.metric, np.round(track.fit.level[start:], 3)
    variance, dof = fit.variance()
    band = math.expm1(max(track.tolerance, Estimate(0, math.sqrt(variance), dof).margin))

    def values(costs: Floats) -> list[float]:
        figures = np.exp(metric.sign * costs)
        return list(np.where(figures < 2 * ZERO, 0.0, figures).tolist())

    moves = [0, *(np.flatnonzero(np.diff(level)) + 1).tolist()]
    is_adjusted = not np.array_equal(fit.adjusted, fit.series.values, equal_nan=True)
    return RunChart(
        str(track.key),
        metric.unit or metric.name,
        values(fit.series.values[start:]),
        values(fit.adjusted[start:]) if is_adjusted else (),
        list(zip(moves, values(level[moves]), strict=True)),
        band if np.isfinite(fit.series.values).sum() >= 2 * MIN_RUNS else 0,
        [_badge(finding) for finding in findings if finding.key == track.key][:3],
    )


def _badge(finding: LevelChange) -> Cell:
    kind = "step" if finding.is_step else "drift"
    text = f"{amount(finding.change)} {kind}, {finding.status}"
    return Cell(text, tone=TONES.get(finding.status, Tone.PLAIN))
