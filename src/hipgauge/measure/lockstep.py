"""One live process of each set-up, given the same benchmark in turns of about a millisecond.

All but the one whose turn it is are stopped. bench/harness/runner/lockstep.hpp has the protocol.
"""

import json
import random
import socket
import threading
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

from hipgauge.errors import CannotVouchError, HipgaugeError, InputError
from hipgauge.fingerprint import runtime_started
from hipgauge.measure.bench import Bench
from hipgauge.measure.child import Child, DeadlineError, Exit
from hipgauge.measure.locate import NAME
from hipgauge.measure.losses import is_hang
from hipgauge.measure.queues import processes_with_queues
from hipgauge.measure.setups import Setups, blaming
from hipgauge.measure.sustained import Sustaining
from hipgauge.model import Process, Status, is_control
from hipgauge.stats.constants import SHARE_OF_START, TURNS_TO_START

MOST_ALIVE = 8
"""On any GPU, since each process holds memory there."""

_PATIENCE = 15.0
_ALONE = "alone:"
_NO_ROOM = ("OutOfMemory", "MiB are free")


class NoLockstepError(Exception):
    """The set-ups cannot take turns while alive. The message says why."""


def why_no_lockstep(setups: Setups) -> str:
    """Empty if nothing is known against it."""
    for name, bench in setups.items():
        if not bench.is_ours:
            return f"the executable of {name} is not {NAME}"
        if not bench.offers("--lockstep"):
            return f"the executable of {name} is from a release without lockstep"
    if len(setups) > MOST_ALIVE:
        return f"more than {MOST_ALIVE} set-ups would crowd the GPU"
    for bench in setups.values():
        with suppress(HipgaugeError):  # a runtime that cannot start is left for a measurement to meet
            if (room := processes_with_queues(bench.context)) < len(setups):
                return f"the GPU has hardware queues for {room} of the {len(setups)} set-ups at a time"
    return ""


def crowded_out(processes: Mapping[str, Process]) -> dict[tuple[str, str], str]:
    """Each side's benchmarks that may have failed only for its neighbours, and what that would mean."""
    found = {}
    for side, process in processes.items():
        for name, measurement in process.measurements.items():
            if measurement.status is Status.OK:
                continue
            if any(sign in measurement.message for sign in _NO_ROOM):
                found[side, name] = f"the set-ups do not fit in the GPU's memory together ({side}, {name})"
            elif not runtime_started(process.context):
                found[side, name] = (
                    f"{side} cannot use the GPU beside another process, as in exclusive mode "
                    f"({measurement.message})"
                )
    return found


class _Follower:
    """One side's process."""

    def __init__(
        self,
        side: str,
        bench: Bench,
        output: Path,
        only: Collection[str] | None,
        sustained: Collection[str],
        neighbours: int,
    ) -> None:
        self.side, self.bench = side, bench
        self.stages: dict[str, str] = {}
        self.sustained = sustained if bench.offers("--sustain") else ()
        self._ending: Exit | None = None
        with ExitStack() as held, blaming(side):
            self._socket, theirs = map(held.enter_context, socket.socketpair())
            self._lines = held.enter_context(self._socket.makefile("rb"))
            flags = [f"--lockstep={theirs.fileno()}", f"--neighbours={neighbours}"]
            self._job = held.enter_context(
                bench.job(output, bench.with_controls(only), flags, _PATIENCE, sustained=sustained)
            )
            self.child = Child(self._job.argv, bench.environment, [theirs.fileno()])
            theirs.close()
            self._held = held.pop_all()

    def ask(self, request: str) -> None:
        with suppress(OSError):  # its answer will tell that it has died
            self._socket.sendall(f"{request}\n".encode())
        self.child.resume()

    def answer(self, seconds: float) -> str | None:
        """Stops the process again. None after that long, and empty if it has ended."""
        self._socket.settimeout(min(max(seconds, 1e-6), threading.TIMEOUT_MAX / 2))
        try:
            line = self._lines.readline().decode(errors="replace")
        except TimeoutError:
            return None
        except ConnectionError:
            return ""
        if line:
            self.child.pause()
        return line

    def release(self) -> None:
        """Let it write its results and end."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)
        self.child.resume()

    def result(self, killed_after: float | None = None) -> Process:
        self._ending = self.child.stop(killed_after)
        with blaming(self.side):
            try:
                return self.bench.collect(self._job, self._ending)
            except InputError as error:
                if "--lockstep are only for" in str(error):
                    raise NoLockstepError(f"what starts {self.side} does not pass open files on") from error
                raise

    def close(self) -> None:
        with self._held:
            if self._ending is None:
                self.child.stop()


class Lockstep:
    """Generations of processes, up to a deadline on the monotonic clock."""

    def __init__(self, setups: Setups, deadline: float, rng: random.Random) -> None:
        self._setups, self.deadline, self._rng = setups, deadline, rng
        self._longest_wait = 0.0
        self._time_limit = 0.0
        self._core = "-1"
        self._sustained = Sustaining(setups.values())
        self.alone: set[str] = set()
        """The benchmarks that each side measured in a fresh process, though this was lockstep."""
        self.in_children: set[str] = set()
        """Those for which each side started a further process."""

    def turn(self, outputs: Mapping[str, Path], only: Collection[str] | None) -> dict[str, Process]:
        """One process of each side. They start, and first take their turns, in the order of `outputs`.

        Each starts only once the one before it is ready. Whichever reaches the GPU first gets other memory
        there, which can be worth 7% of a time, and a race for that place could not be balanced.
        """
        sustained = self._sustained.due(only)
        began = time.monotonic()
        self._time_limit = began + sum(bench.request.time_limit for bench in self._setups.values())
        with ExitStack() as alive:
            sides: list[_Follower] = []
            for name, output in outputs.items():
                sides.append(_Follower(name, self._setups[name], output, only, sustained, len(outputs) - 1))
                alive.callback(sides[-1].close)
                sides[-1].stages = json.loads(self._answer(sides[-1]))
            benchmarks = max(sum(len(side.stages) for side in sides), 1)
            allowance = (time.monotonic() - began) * min(TURNS_TO_START / benchmarks, SHARE_OF_START)
            # Children first, as in any run: the main process then has not yet filled its queue pools.
            for stage in sorted({stage for side in sides for stage in side.stages.values()}, reverse=True):
                self._perform(stage, sides, allowance)
                self._sustain(stage, sides)
            for side in sides:
                side.release()
            measured = {side.side: self._result(side) for side in sides}
        self._sustained.add(sustained, measured.values())
        return measured

    def _perform(self, stage: str, sides: Sequence[_Follower], allowance: float) -> None:
        """A benchmark has the turns that it needs, and more until each side has spent `allowance` seconds."""
        wanted = {side: [name for name, its in side.stages.items() if its == stage] for side in sides}
        present = [side for side in sides if wanted[side]]
        for side in present:
            side.ask(f"prepare {wanted[side][0]}")
            self._answer(side)
        waiting = sorted({name for names in wanted.values() for name in names})
        if stage:
            self.in_children.update(waiting)
        if stage.startswith(_ALONE):
            self.alone.update(waiting)
        spent: defaultdict[str, float] = defaultdict(float)
        rng = random.Random(self._rng.random())  # the clock decides how often it is drawn from
        for shift in count():
            if not waiting:
                return
            first = shift % len(present)
            for name in rng.sample(waiting, len(waiting)):
                began = time.monotonic()
                order = [side for side in (*present[first:], *present[:first]) if name in wanted[side]]
                wishes = {self._turn(name, side) for side in order}
                spent[name] += (time.monotonic() - began) / len(order)
                goes_on = wishes == {"takes"} and spent[name] < allowance and not is_control(name)
                if "needs" not in wishes and not goes_on:
                    waiting.remove(name)

    def _sustain(self, stage: str, sides: Sequence[_Follower]) -> None:
        """After the stage's turns, so that its length disturbs none of them."""
        for name in sorted({name for side in sides for name in side.sustained}):
            for side in sides:
                if side.stages.get(name) == stage and name in side.sustained:
                    side.ask(f"sustain {name} {self._core}")
                    self._core, _ = self._answer(side).split()

    def _turn(self, name: str, side: _Follower) -> str:
        """Returns its wish for another. Each begins on the core where the last one ended."""
        side.ask(f"turn {name} {self._core}")
        self._core, wish = self._answer(side).split()
        return wish

    def _answer(self, side: _Follower) -> str:
        began = time.monotonic()
        line = side.answer(self._time_left())
        if not line:
            self._result(side, began)
            raise CannotVouchError(f"set-up {side.side} ended before its turns were over")
        self._longest_wait = max(self._longest_wait, time.monotonic() - began)
        return line

    def _result(self, side: _Follower, began: float | None = None) -> Process:
        began = began or time.monotonic()
        ended = side.child.ends_within(self._time_left())
        waited = time.monotonic() - began
        if ended:
            self._longest_wait = max(self._longest_wait, waited)
            return side.result()
        if self.deadline > self._time_limit:
            return side.result(side.bench.request.time_limit)
        if not is_hang(waited, self._longest_wait):
            raise DeadlineError
        return side.result(waited)

    def _time_left(self) -> float:
        return min(self.deadline, self._time_limit) - time.monotonic()
