"""Which processes give a benchmark the sustained repetition, which looks for stalls, helpers and leaks.

It takes longer than all the other repetitions together, and what it finds hardly differs between processes.
"""

from collections import Counter
from collections.abc import Collection, Iterable

from hipgauge.measure.bench import Bench

PROCESSES = 2
"""How many give it to each benchmark. A finding must show in both."""


def candidates(bench: Bench, only: Collection[str] | None) -> list[str]:
    """The request's benchmarks, or only these. None, if the executable has no such repetition."""
    if not bench.offers("--sustain"):
        return []
    return list(bench.selection if only is None else only)


def share_out(names: Iterable[str], processes: int) -> list[list[str]]:
    """What each process of a run sustains. A benchmark's two are far apart, to outlast a busy moment."""
    shares: list[list[str]] = [[] for _ in range(processes)]
    offsets = {turn * processes // PROCESSES for turn in range(PROCESSES)} if processes else set()
    for index, name in enumerate(names):
        for offset in offsets:
            shares[(index + offset) % processes].append(name)
    return shares


class FirstGenerations:
    """Where set-ups take turns, a benchmark is sustained in the first generations that measure it."""

    def __init__(self, benches: Iterable[Bench]) -> None:
        self._benches = list(benches)
        self._done: Counter[str] = Counter()

    def due(self, only: Collection[str] | None) -> set[str]:
        names = {name for bench in self._benches for name in candidates(bench, only)}
        return {name for name in names if self._done[name] < PROCESSES}

    def add(self, names: Iterable[str]) -> None:
        """After a generation that was complete."""
        self._done.update(names)
