"""The benchmarks in which a process crashed or hung. Later processes report them as failed, and go on."""

import signal
import time
from dataclasses import dataclass
from pathlib import Path

from hipgauge.measure.child import Exit
from hipgauge.model import Process
from hipgauge.read.rows import plain

_MOST_HANGS = 20
"""Each costs the whole patience, and so many have a cause in common."""
_HUNG, _LEAST_HANG = 3, 2.0
_HUNG_CHILD = "its child process timed out"


@dataclass(frozen=True, slots=True)
class Loss:
    benchmark: str
    message: str
    """It reads on from the benchmark's name."""
    hung: bool


def blame(ending: Exit, watch: Path) -> Loss | None:
    """`watch` is the file in which the process kept the name of the benchmark that it was in."""
    name = watch.read_text(encoding="utf-8", errors="replace").partition("\n")[0]
    if not name:
        return None
    stuck_for = time.time() - watch.stat().st_mtime
    if ending.killed_after is None and ending.status != -signal.SIGALRM:
        return Loss(name, f"crashed: {plain(str(ending))}", hung=False)
    if stuck_for < (ending.killed_after or 0) / 2:  # the process was slow, and this one merely came last
        return None
    return Loss(name, f"hung: stopped after {stuck_for:.3g} s in one repetition", hung=True)


def is_hang(waited: float, longest: float) -> bool:
    """Whether a wait that a deadline has ended was more than slow, given the longest that had an end."""
    return waited > max(_HUNG * longest, _LEAST_HANG)


class Losses:
    def __init__(self) -> None:
        self._found: dict[str, Loss] = {}

    @property
    def flags(self) -> list[str]:
        return [f"--failed={name}={loss.message}" for name, loss in self._found.items()]

    def add(self, loss: Loss | None) -> bool:
        """Whether another try, without that benchmark, is worth while."""
        if loss is None or loss.benchmark in self._found:
            return False
        self._found[loss.benchmark] = loss
        return sum(loss.hung for loss in self._found.values()) <= _MOST_HANGS

    def add_hung_children(self, process: Process) -> None:
        """A process outlives its children's hangs, but the next need not wait for them again."""
        for name, measurement in process.measurements.items():
            if measurement.message.startswith(_HUNG_CHILD):
                self.add(Loss(name, measurement.message, hung=True))
