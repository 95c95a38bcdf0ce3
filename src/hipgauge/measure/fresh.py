"""A fresh process of each set-up, one after another: long turns, which any executable can take."""

import math
import time
from collections.abc import Collection, Mapping
from pathlib import Path

from hipgauge.measure.bench import Bench, ProcessError
from hipgauge.measure.child import DeadlineError
from hipgauge.measure.losses import is_hang
from hipgauge.measure.setups import Setups, blaming
from hipgauge.measure.sustained import Sustaining
from hipgauge.model import Process

_PATIENCE, _LEAST_PATIENCE = 10, 30.0
"""A hang may not spend the whole budget: a process gets this many times the longest, or these seconds."""


class FreshProcesses:
    """Turns, up to a deadline on the monotonic clock."""

    def __init__(self, setups: Setups, deadline: float) -> None:
        self._setups, self.deadline = setups, deadline
        self._sustained = Sustaining(setups.values())
        self._longest = 0.0
        """Of the processes in whole turns, since one side says little about another."""

    def turn(self, outputs: Mapping[str, Path], only: Collection[str] | None) -> dict[str, Process]:
        sustained = self._sustained.due(only)
        measured, lengths = {}, []
        for name, output in outputs.items():
            began = time.monotonic()
            with blaming(name):
                measured[name] = self._measure(self._setups[name], output, only, sustained)
            lengths.append(time.monotonic() - began)
        self._longest = max(self._longest, *lengths)
        self._sustained.add(sustained, measured.values())
        return measured

    def _measure(
        self, bench: Bench, output: Path, only: Collection[str] | None, sustained: Collection[str]
    ) -> Process:
        began = time.monotonic()
        patience = max(_PATIENCE * self._longest, _LEAST_PATIENCE) if self._longest else math.inf
        try:
            return bench.measure(
                output, only, sustained=sustained, time_left=min(self.deadline - began, patience)
            )
        except ProcessError as error:
            now = time.monotonic()
            can_tell = self._longest or error.loss
            if now < self.deadline or (can_tell and is_hang(now - began, self._longest)):
                raise
            raise DeadlineError from error
