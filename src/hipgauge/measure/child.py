"""Running a program so that neither it nor its children outlive a time limit or an interrupt."""

import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

from hipgauge.errors import InputError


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


def run_child(argv: Sequence[str], environment: Mapping[str, str], time_limit: float) -> Exit:
    """Run `argv` with these variables added to our own."""
    # Files, not pipes: a grandchild that kept a pipe open would hold us past the limit.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        try:
            child = subprocess.Popen(
                argv,
                env={**os.environ, **environment},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        except OSError as error:
            raise InputError(f"{argv[0]}: cannot start: {error.strerror}") from error
        in_time = _wait(child, time_limit)
        return Exit(child.returncode, _text(out), _text(err), None if in_time else time_limit)


def _wait(child: subprocess.Popen[bytes], time_limit: float) -> bool:
    # Popen.wait(timeout) polls, which would wake a core beside the measurement and notice its end late.
    waiter = threading.Thread(target=child.wait, daemon=True)
    try:
        waiter.start()
        waiter.join(min(time_limit, threading.TIMEOUT_MAX))
        return not waiter.is_alive()
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        # A process stuck inside a GPU driver survives even SIGKILL, so do not wait for ever.
        with suppress(subprocess.TimeoutExpired):
            child.wait(10)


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
