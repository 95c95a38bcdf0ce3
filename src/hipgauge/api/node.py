"""Judging a node's folder GPU by GPU, wherever one run is judged."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from hipgauge.api import AnyPath, Response, as_run
from hipgauge.errors import CannotVouchError, HipgaugeError
from hipgauge.model import Run
from hipgauge.read.node import gpu_folders, load_gpus
from hipgauge.read.run import natural_order
from hipgauge.reports.node import lost_report, node_report, with_place

_Gpus = Mapping[str, Run | HipgaugeError]


def each_gpu(judge: Callable[..., Response], *given: Run | AnyPath) -> Response:
    """`judge` takes a run for each of `given`. Nodes meet by index, and a single run meets every GPU."""
    sides = list(map(_load, given))
    names = {name for side in sides if not isinstance(side, Run) for name in side}
    if not names:
        return _placed(judge, [side for side in sides if isinstance(side, Run)])
    results = {}
    for name in sorted(names, key=natural_order):
        found = [
            side if isinstance(side, Run) else side.get(name) or CannotVouchError(f"{path} has no {name}")
            for path, side in zip(given, sides, strict=True)
        ]
        if causes := [str(one) for one in found if not isinstance(one, Run)]:
            results[name] = Response(lost_report(causes[0]))
        else:
            results[name] = _placed(judge, [one for one in found if isinstance(one, Run)])
    title = ", ".join(str(one.path if isinstance(one, Run) else one) for one in given)
    report = node_report(title, {name: result.report for name, result in results.items()})
    return Response(report, one_line=any(result.one_line for result in results.values()))


def _load(given: Run | AnyPath) -> Run | _Gpus:
    if isinstance(given, Run) or not gpu_folders(Path(given)):
        return as_run(given)
    return {folder.name: found for folder, found in load_gpus(Path(given)).items()}


def _placed(judge: Callable[..., Response], runs: list[Run]) -> Response:
    result = judge(*runs)
    return replace(result, report=with_place(result.report, runs[-1].context))
