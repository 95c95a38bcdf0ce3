"""Trends as a dashboard: their report, then a chart of every benchmark."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hipgauge import units
from hipgauge.render.report import Cell, Report, RunChart, RunCharts, Tone
from hipgauge.reports.trend import TONES, describe, open_slowdowns
from hipgauge.stats.constants import MIN_RUNS
from hipgauge.stats.estimate import Estimate
from hipgauge.trend.findings import LevelChange, Trend
from hipgauge.trend.timeline import Track, context_changes

PLOTTED_RUNS = 1000
"""A plot has no room for more. The tables still cover the whole history."""


def dashboard(report: Report, trends: Sequence[Trend]) -> Report:
    tone = Tone.BAD if open_slowdowns(trends) else None
    return replace(report, blocks=[*report.blocks, *map(_charts, trends)], headline_tone=tone)


def _charts(trend: Trend) -> RunCharts:
    entries = trend.timeline.entries
    start = max(len(entries) - PLOTTED_RUNS, 0)
    findings = (*trend.steps, *trend.drifts)
    rank = {finding.key: place for place, finding in reversed(list(enumerate(findings)))}
    tracks = sorted(trend.tracks, key=lambda track: rank.get(track.key, len(findings)))
    return RunCharts(
        f"Every benchmark on {trend.latest.device}",
        [", ".join([f"run {e.id}", e.date, *map("=".join, e.tags.items())]) for e in entries[start:]],
        (entries[start].date[:10], entries[-1].date[:10]),
        {
            run - start: describe(context_changes(entries[run - 1], entries[run]))
            for run in trend.timeline.gpu_software_changes
            if run > start
        },
        [_chart(t, start, findings) for t in tracks if np.isfinite(t.fit.series.values[start:]).any()],
    )


def _chart(track: Track, start: int, findings: Sequence[LevelChange]) -> RunChart:
    fit, sign, level = track.fit, track.key.metric.sign, np.round(track.fit.level[start:], 3)
    variance, dof = fit.variance()
    band = math.expm1(max(track.tolerance, Estimate(0, math.sqrt(variance), dof).margin))
    return RunChart(
        str(track.key),
        track.key.metric.unit,
        np.exp(sign * fit.series.values[start:]).tolist(),
        np.exp(sign * fit.adjusted[start:]).tolist() if fit.series.controls.size else (),
        [(run, math.exp(sign * level[run])) for run in (0, *(np.flatnonzero(np.diff(level)) + 1))],
        band if np.isfinite(fit.series.values).sum() >= 2 * MIN_RUNS else 0,
        [_badge(finding) for finding in findings if finding.key == track.key][:3],
    )


def _badge(finding: LevelChange) -> Cell:
    kind = "step" if finding.first == finding.last else "drift"
    text = f"{units.percent(finding.change)} {kind}, {finding.status}"
    return Cell(text, tone=TONES.get(finding.status, Tone.PLAIN))
