"""Running programs so that neither they nor their children outlive a time limit or an interrupt."""

import fcntl
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import IO, NamedTuple

from hipgauge.errors import InputError

_STOP_PATIENCE = 1.0
_LONGEST_WAIT = 1.0
"""A signal that comes just as a wait begins is acted on only when that wait ends."""


class DeadlineError(Exception):
    """The time for a whole task is over, and no process is to blame."""


@dataclass(frozen=True, slots=True)
class Exit:
    status: int
    out: str
    err: str
    killed_after: float | None = None

    def __str__(self) -> str:
        if self.killed_after is not None:
            return f"killed after {self.killed_after:.3g} s"
        if self.status < 0:
            how = f"ended by signal {-self.status} ({signal.strsignal(-self.status)})"
        else:
            how = f"exit code {self.status}"
        return f"{how}: {self.last_words}" if self.last_words else how

    @property
    def last_words(self) -> str:
        return self.err.strip().rpartition("\n")[2][:300]


class Start(NamedTuple):
    """How to start one program."""

    argv: Sequence[str]
    environment: Mapping[str, str]
    """The variables that are added to our own."""


def run_child(argv: Sequence[str], environment: Mapping[str, str], time_limit: float) -> Exit:
    [(_, ending)] = run_children([Start(argv, environment)], time_limit, at_once=1)
    return ending


def run_children(
    commands: Sequence[Start], time_limit: float, at_once: int
) -> Generator[tuple[int, Exit], None, None]:
    """Yield each command's index and ending as it ends. Closing the generator kills those that still run."""
    waiting = deque(enumerate(commands))
    running: dict[int, Child] = {}
    ended: SimpleQueue[int] = SimpleQueue()
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                index, command = waiting.popleft()
                running[index] = Child(*command)
                running[index].when_ended(partial(ended.put, index))
            oldest = next(iter(running))
            left = running[oldest].began + time_limit - time.monotonic()
            try:
                index, killed_after = ended.get(timeout=min(max(left, 0), _LONGEST_WAIT)), None
            except Empty:
                if left > _LONGEST_WAIT:
                    continue
                index, killed_after = oldest, time_limit
            if index in running:  # else it was killed, and has been reported
                yield index, running.pop(index).stop(killed_after)
    finally:
        for child in running.values():
            child.stop()


class Child:
    """A process in a group of its own. `shared` are descriptors that it inherits."""

    def __init__(
        self, argv: Sequence[str], environment: Mapping[str, str], shared: Sequence[int] = ()
    ) -> None:
        with ExitStack() as files:
            lifeline, ours = os.pipe()
            files.callback(os.close, ours)
            files.callback(os.close, lifeline)
            # Files, not pipes: a grandchild that kept a pipe open would hold us past the limit.
            self._out = files.enter_context(tempfile.TemporaryFile())
            self._err = files.enter_context(tempfile.TemporaryFile())
            try:
                self._process = subprocess.Popen(
                    argv,
                    env={**os.environ, **environment},
                    stdin=subprocess.DEVNULL,
                    stdout=self._out,
                    stderr=self._err,
                    start_new_session=True,
                    pass_fds=[lifeline, *shared],
                )
            except OSError as error:
                raise InputError(f"{argv[0]}: cannot start: {error.strerror}") from error
            _kill_when_closed(lifeline, self._process.pid)
            self._files = files.pop_all()
        self.began = time.monotonic()

    def pause(self) -> None:
        """Stop every thread of the group, so that not even one that spins takes a core."""
        self._signal(signal.SIGSTOP)
        limit, states = time.monotonic() + _STOP_PATIENCE, os.WSTOPPED | os.WEXITED | os.WNOHANG | os.WNOWAIT
        while not os.waitid(os.P_PID, self._process.pid, states) and time.monotonic() < limit:
            os.sched_yield()  # the shortest sleep lasts longer than the wait

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def ends_within(self, seconds: float) -> bool:
        ended = threading.Event()
        self.when_ended(ended.set)
        return ended.wait(min(max(seconds, 0), threading.TIMEOUT_MAX))

    def when_ended(self, report: Callable[[], None]) -> None:
        # Popen.wait(timeout) polls, which would wake a core beside the measurement and notice its end late.
        def wait() -> None:
            self._process.wait()
            report()

        threading.Thread(target=wait, daemon=True).start()

    def stop(self, killed_after: float | None = None) -> Exit:
        with self._files:
            self._signal(signal.SIGKILL)
            # A process stuck inside a GPU driver survives even SIGKILL, so do not wait for ever.
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(10)
            return Exit(self._process.returncode, _text(self._out), _text(self._err), killed_after)

    def _signal(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)


def _kill_when_closed(pipe: int, group: int) -> None:
    """Have the kernel kill the group, even a stopped one, once our end closes, as when we are killed."""
    fcntl.fcntl(pipe, fcntl.F_SETOWN, -group)
    fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


def _text(stream: IO[bytes]) -> str:
    stream.seek(0)
    return stream.read().decode(errors="replace")


@contextmanager
def termination_as_interrupt() -> Iterator[None]:
    """Treat a cancelled CI or Slurm job, or a closed terminal, like Ctrl-C."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    # A signal that is ignored already, as under nohup, stays ignored.
    signals = [
        number
        for number in (signal.SIGTERM, signal.SIGHUP)
        if in_main_thread and signal.getsignal(number) is signal.SIG_DFL
    ]
    for number in signals:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in signals:
            signal.signal(number, signal.SIG_DFL)
