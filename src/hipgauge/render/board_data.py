"""A dashboard as the JSON that its scripts read. It may hold millions of values, so they are packed."""

import re
import shlex
from collections.abc import Sequence

import numpy as np

from hipgauge.render.board import Board, Dashboard, Link, MetricHistory
from hipgauge.render.json import strict
from hipgauge.render.printable import printable


def web_address(link: Link) -> str:
    return link.url if re.match(r"https?://", link.url, re.IGNORECASE) else ""


def board_data(dashboard: Dashboard) -> dict[str, object]:
    return {
        "compare": printable(shlex.join(dashboard.compare)),
        "boards": list(map(_board, dashboard.boards)),
    }


def _board(board: Board) -> dict[str, object]:
    runs = [
        run._asdict() | {"tags": [(tag.text, web_address(tag)) for tag in run.tags]} for run in board.runs
    ]
    histories = list(map(_history, board.histories))
    return {"name": printable(board.name), "runs": strict(runs, printable), "histories": histories}


def _history(history: MetricHistory) -> dict[str, object]:
    plain = ("benchmark", "metric", "unit", "band", "offset", "outliers", "marks")
    packed = ("measured", "adjusted", "level")
    return {key: strict(getattr(history, key), printable) for key in plain} | {
        key: _packed(values) for key in packed if len(values := getattr(history, key))
    }


def _packed(sequence: Sequence[float]) -> dict[str, object]:
    """Small whole numbers, with `[number, times]` for repeats and null for a gap.

    Counts are kept exactly. Other values are thousandths of asinh, which unlike a logarithm holds zero.
    """
    values = np.asarray(sequence, dtype=float)
    known = np.isfinite(values)
    scale = 0.0
    if not np.allclose(values[known], np.round(values[known]), rtol=0, atol=1e-6):
        scale = float(f"{np.abs(values[known & (values != 0)]).min() / 10:.2g}")
        values = 1000 * np.arcsinh(values / scale)
    middle = round(float(np.median(values[known]))) if known.any() else 0
    steps = np.where(known, np.round(values) - middle, np.inf)
    starts = np.flatnonzero(np.append(True, steps[1:] != steps[:-1]))
    packed: list[object] = []
    for step, times in zip(steps[starts].tolist(), np.diff(starts, append=len(steps)).tolist(), strict=True):
        number = None if step == np.inf else int(step)
        packed += [[number, times]] if times > 2 else [number] * times
    return {"scale": scale, "middle": middle, "steps": packed}
