"""Trends as one static page. The browser draws each plot as it scrolls into view."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hipgauge import units
from hipgauge.errors import ExitCode
from hipgauge.render.html import environment
from hipgauge.render.printable import printable
from hipgauge.render.report import Report, Tone
from hipgauge.reports.trend import TONES, describe, open_slowdowns
from hipgauge.stats.estimate import Estimate
from hipgauge.stats.level_model import MIN_RUNS
from hipgauge.stats.levels import Floats
from hipgauge.trend.findings import Finding, Trend
from hipgauge.trend.timeline import Track, context_changes

PLOTTED_RUNS = 1000
"""A plot has no room for more. The tables still cover the whole history."""


def dashboard(report: Report, trends: Sequence[Trend]) -> str:
    # The page's colour tells of open slowdowns, whether or not the command's exit code does.
    shown = replace(report, exit_code=ExitCode.REGRESSION) if open_slowdowns(trends) else report
    return (
        environment().get_template("dashboard.html").render(report=shown, devices=list(map(_device, trends)))
    )


def _device(trend: Trend) -> dict[str, object]:
    entries = trend.timeline.entries
    start = max(len(entries) - PLOTTED_RUNS, 0)
    findings = defaultdict(list)
    for finding in (*trend.steps, *trend.drifts):
        findings[finding.key].append(finding)
    rank = {key: place for place, key in enumerate(findings)}
    tracks = sorted(trend.tracks, key=lambda track: rank.get(track.key, len(rank)))
    plotted = [track for track in tracks if np.isfinite(track.fit.series.values[start:]).any()]
    runs = [
        {"label": printable(f"run {entry.id}, {entry.date}"), "day": printable(entry.date[:10])}
        | {"tags": printable(", ".join(f"{key}={value}" for key, value in entry.tags.items()))}
        for entry in entries[start:]
    ]
    drivers = [
        {"run": run - start, "label": printable(describe(context_changes(entries[run - 1], entries[run])))}
        for run in trend.timeline.gpu_software_changes
        if run > start
    ]
    return {
        "name": trend.latest.device,
        "plots": [
            {"name": str(t.key), "badges": list(map(_badge, findings.get(t.key, [])[:3]))} for t in plotted
        ],
        "data": {"runs": runs, "drivers": drivers, "plots": [_curves(track, start) for track in plotted]},
    }


def _badge(finding: Finding) -> dict[str, str]:
    kind = "step" if finding.first == finding.last else "drift"
    text = f"{units.percent(finding.change)} {kind}, {finding.status}"
    return {"text": text, "tone": TONES.get(finding.status, Tone.PLAIN)}


def _curves(track: Track, start: int) -> dict[str, object]:
    """Logarithms in whole thousandths about a middle value, which keeps the page small."""
    fit = track.fit
    seen = np.isfinite(fit.series.values)
    middle = float(np.nanmedian(fit.series.values[start:]))

    def packed(logs: Floats) -> list[int | None]:
        return [None if math.isnan(x) else round(x) for x in (1000 * (logs[start:] - middle)).tolist()]

    level = np.round(1000 * (fit.level[start:] - middle))
    corners = [0, *(np.flatnonzero(np.diff(level)) + 1).tolist()]
    variance, dof = fit.variance()
    band = max(track.tolerance, Estimate(0, math.sqrt(variance), dof).margin)
    return {
        "middle": math.exp(middle),
        "measured": packed(fit.series.values),
        "adjusted": packed(fit.adjusted) if fit.series.controls.size else None,
        "levels": [[run, int(level[run])] for run in corners],
        "band": round(1000 * band) if seen.sum() >= 2 * MIN_RUNS else 0,
    }
