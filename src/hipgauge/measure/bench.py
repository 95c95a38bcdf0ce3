"""A benchmark executable: asking what it offers, and measuring with it in one fresh process."""

import json
import math
import re
import signal
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from pathlib import Path

from hipgauge.errors import CannotVouchError, HipgaugeError, InputError
from hipgauge.fingerprint import device_of
from hipgauge.measure.child import Exit, run_child
from hipgauge.measure.locate import NAME, TRY_SIM
from hipgauge.measure.losses import Loss, Losses, blame
from hipgauge.measure.request import Request
from hipgauge.model import Process, Status, filter_for, is_control
from hipgauge.read import load_process
from hipgauge.read.names import identity

_QUERY_TIME_LIMIT = 60.0
_HELP_TIME_LIMIT = 10.0
_PATIENCE = 60.0


class _Code(IntEnum):
    """Exit codes of hipgauge-bench, and the one of the dynamic loader."""

    FINE = 0
    BENCHMARK_FAILED = 1
    USAGE = 2
    NO_GPU = 3
    CANNOT_COUNT = 4
    LIBRARY_MISSING = 127


class ProcessError(CannotVouchError):
    """One process left no whole result. The next one might."""

    def __init__(self, cause: str, log: str, loss: Loss | None = None) -> None:
        super().__init__(f"{loss.benchmark} {loss.message}" if loss else cause)
        self.log = log
        self.loss = loss


@dataclass(frozen=True, slots=True)
class Job:
    """What one measuring process is started with, and the files that it writes."""

    argv: Sequence[str]
    output: Path
    watch: Path


@dataclass(frozen=True, slots=True)
class Countable:
    child: str
    """The child process in which the benchmark runs, if any."""
    slow: bool
    own_queues: bool
    """Its child takes hardware queues beyond those that every process has."""
    suite: str
    """The smallest that holds it."""


@dataclass(frozen=True)
class Bench:
    """hipgauge-bench or any other Google Benchmark executable, with the variables to start it under."""

    path: Path
    request: Request = field(default_factory=Request)
    environment: Mapping[str, str] = field(default_factory=dict)
    losses: Losses = field(default_factory=Losses, init=False, compare=False)

    @cached_property
    def _help(self) -> Exit:
        return self._start(["--help"], min(_HELP_TIME_LIMIT, self.request.time_limit))

    @cached_property
    def is_ours(self) -> bool:
        answer = self._help
        if answer.status == _Code.LIBRARY_MISSING:
            raise CannotVouchError(f"{self.path}: {answer}")
        if "cannot be preloaded" in answer.err:  # the loader would go on without it
            raise InputError(answer.err.strip().partition("\n")[0])
        ours = answer.status == _Code.FINE and NAME in answer.out + answer.err
        if not ours and self.request.own_flags:
            if answer.status < 0:  # a library that crashes or hangs as it loads is no bad usage
                raise CannotVouchError(f"{self.path} --help: {answer}")
            flag = self.request.own_flags[0].partition("=")[0]
            raise InputError(f"{self.path} is not {NAME}, so it takes no {flag}")
        return ours

    def offers(self, flag: str) -> bool:
        """Whether it is hipgauge-bench, of a release that has this flag."""
        return self.is_ours and flag in self._help.out

    @cached_property
    def _counting_catalogue(self) -> Exit:
        return self._start(["--count", "--catalogue", "--suite=full", "--managed"], _QUERY_TIME_LIMIT)

    @property
    def why_not_counting(self) -> str:
        """Empty if it can count work on this machine."""
        if not self.is_ours:
            return f"{self.path} is not {NAME}"
        if not self.offers("--count"):
            return f"{self.path} is from a release that only times"
        answer = self._counting_catalogue
        return answer.last_words.removeprefix(f"{NAME}: ") if answer.status == _Code.CANNOT_COUNT else ""

    @property
    def countable(self) -> dict[str, Countable]:
        """Each benchmark but the controls."""
        try:
            rows = json.loads(self._answer(self._counting_catalogue))
            return {
                row["name"]: Countable(
                    row["child"], row["counting"] == "slow", row.get("queues") == "own", row.get("suite", "")
                )
                for row in rows
            }
        except (ValueError, LookupError, TypeError) as error:
            raise CannotVouchError(f"{self.path} --catalogue: the answer is no catalogue") from error

    @cached_property
    def context(self) -> dict[str, str]:
        """The fingerprint that a process would have. Measures nothing."""
        if not self.is_ours:
            raise InputError(f"{self.path} is not {NAME}, so it cannot describe its GPU")
        answer = self._ask("--info", *self.request.own_flags)
        try:
            return {key: str(value) for key, value in json.loads(answer)["context"].items()}
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise CannotVouchError(f"{self.path} --info: the answer holds no context") from error

    @cached_property
    def emulator(self) -> str:
        """Its name, if the GPU is emulated. A runtime that cannot start is left for a measurement to meet."""
        with suppress(HipgaugeError):
            return device_of(self.context).emulator
        return ""

    def measure(
        self,
        output: Path,
        only: Collection[str] | None = None,
        *,
        sustained: Collection[str] = (),
        time_left: float = math.inf,
    ) -> Process:
        """Measure the request, or only these identities, into `output`."""
        deadline = time.monotonic() + time_left
        with self.job(output, self.with_controls(only), sustained=sustained) as job:
            time_limit = min(self.request.time_limit, deadline - time.monotonic())
            return self.collect(job, run_child(job.argv, self.environment, time_limit))

    def with_controls(self, only: Collection[str] | None) -> Collection[str] | None:
        """hipgauge-bench always times its controls too: without them a run cannot be adjusted."""
        if self.is_ours and (only is not None or self.request.filter):
            return dict.fromkeys([*(self.selection if only is None else only), *self._controls])
        return only

    @contextmanager
    def job(
        self,
        output: Path,
        only: Collection[str] | None,
        flags: Sequence[str] = (),
        patience: float = _PATIENCE,
        *,
        sustained: Collection[str] = (),
    ) -> Iterator[Job]:
        """`patience` is how long one repetition may take, at the default time limit."""
        output.unlink(missing_ok=True)
        with tempfile.TemporaryDirectory(prefix="hipgauge-") as folder:
            listing, watch = Path(folder, "only"), Path(folder, "watch")
            watch.touch()
            if only is None:
                selection = self.request.filter_flags
            elif self.is_ours:
                listing.write_text("".join(f"{name}\n" for name in only), encoding="utf-8")
                selection = [f"--only={listing}"]
            else:
                selection = [f"--benchmark_filter={self._exact_filter(only)}"]
            watching = [f"--watch={watch}", f"--patience={self.request.scaled(patience)}", *self.losses.flags]
            argv = [str(self.path), *self.request.own_flags, *(watching if self.offers("--watch") else ())]
            if self.offers("--sustain"):
                argv += ["--no-sustain", *(f"--sustain={name}" for name in sorted(sustained))]
            destination = [f"--benchmark_out={output.absolute()}", "--benchmark_out_format=json"]
            yield Job([*argv, *self.request.extra_flags, *flags, *selection, *destination], output, watch)

    @cached_property
    def _controls(self) -> list[str]:
        return [name for name in self._list([]) if is_control(name)]

    @cached_property
    def selection(self) -> dict[str, str]:
        """What the suite and the filter choose."""
        if selection := self._list(self.request.filter_flags):
            return selection
        raise self._nothing_selected()

    def _list(self, flags: Sequence[str]) -> dict[str, str]:
        """The executable's own name for each identity."""
        listed = self._ask(*self.request.own_flags, *flags, "--benchmark_list_tests=true")
        return {identity(name): name for name in listed.splitlines() if name}

    def _exact_filter(self, names: Collection[str]) -> str:
        return f"^{filter_for(self.selection.get(name, name) for name in names)}$"

    def _start(self, flags: Sequence[str], time_limit: float) -> Exit:
        return run_child([str(self.path), *flags], self.environment, time_limit)

    def _ask(self, *flags: str) -> str:
        return self._answer(self._start(flags, min(_QUERY_TIME_LIMIT, self.request.time_limit)))

    def _answer(self, answer: Exit) -> str:
        if answer.status != _Code.FINE:
            raise self._refusal(answer) or CannotVouchError(f"{self.path}: {answer}")
        return answer.out

    def _refusal(self, ending: Exit) -> HipgaugeError | None:
        """The error for an ending that no second try would change."""
        cause = ending.err.strip().removeprefix(f"{NAME}: ") or str(ending)
        if self.is_ours and ending.status == _Code.USAGE:
            return InputError(cause)
        if self.is_ours and ending.status == _Code.NO_GPU:
            return CannotVouchError(f"{cause} {TRY_SIM}")
        if ending.status == -signal.SIGXFSZ:
            return InputError(f"{self.path}: cannot write: File too large (see ulimit -f)")
        if "unrecognized command-line flag" in ending.err:
            return InputError(ending.last_words)
        return None

    def _nothing_selected(self) -> InputError:
        cause = f"no benchmark matches {self.request.filter!r}" if self.request.filter else "no benchmark ran"
        return InputError(f"{self.path}: {cause}")

    def collect(self, job: Job, ending: Exit, *, work: bool = False) -> Process:
        """What the job's process measured. Raises ProcessError unless that is whole."""
        log, output = ending.out + ending.err, job.output
        if loss := blame(ending, job.watch):
            raise ProcessError(str(ending), log, loss)
        if ending.killed_after is not None:
            raise ProcessError(str(ending), log)
        if ending.status not in (_Code.FINE, _Code.BENCHMARK_FAILED):
            raise self._refusal(ending) or ProcessError(str(ending), log)
        if not output.exists() or output.stat().st_size == 0:
            # Google Benchmark exits 0 and writes nothing when its filter matches nothing.
            if ending.status == _Code.FINE and re.search("Failed to match|Could not compile", ending.err):
                raise self._nothing_selected()
            raise self._refusal(ending) or ProcessError(f"no result was written ({ending})", log)
        try:
            process = load_process(output, work=work)
        except InputError as error:
            raise ProcessError(f"unreadable result: {error}", log) from error
        if process.cut_short or not process.measurements:
            raise ProcessError(f"the result is cut short ({ending})", log)
        explained = any(m.status is Status.ERROR for m in process.measurements.values())
        if ending.status != _Code.FINE and not explained:
            raise ProcessError(str(ending), log)
        self.losses.add_hung_children(process)
        return process
