"""Which processes give a benchmark the sustained repetition, which looks for stalls, helpers and leaks.

It takes longer than all the other repetitions together. Chance only adds to what it finds, so one that finds
nothing is enough, and a finding must show in a second process too.
"""

from collections.abc import Collection, Iterable

from hipgauge.measure.bench import Bench
from hipgauge.model import Measurement, Process

_NOTHING = 0.05
"""As a share of the typical time: a quarter of the least that is ever reported."""


class Sustaining:
    """Keeps track for one run, or for set-ups that take turns."""

    def __init__(self, benches: Iterable[Bench]) -> None:
        self._benches = list(benches)
        self._tried: set[str] = set()
        self._settled: set[str] = set()

    def due(self, only: Collection[str] | None) -> set[str]:
        """Of the request's benchmarks, or only of these."""
        offering = (bench for bench in self._benches if bench.offers("--sustain"))
        names = {name for bench in offering for name in (bench.selection if only is None else only)}
        return names - self._settled

    def add(self, names: Collection[str], processes: Iterable[Process]) -> None:
        """After these have been sustained, in one process of each set-up."""
        findings = {name for one in processes for name, found in one.measurements.items() if _finds(found)}
        self._settled.update(name for name in names if name in self._tried or name not in findings)
        self._tried.update(names)


def _finds(measurement: Measurement) -> bool:
    last = {name: values[-1] for name, values in measurement.metrics.items() if values}
    typical = last.get("window_p50", 0)
    extra = max(abs(last.get("mean", typical) - typical), last.get("other_thread_cpu", 0))
    return extra > _NOTHING * typical or any(last[name] for name in last if name.startswith("retained_"))
