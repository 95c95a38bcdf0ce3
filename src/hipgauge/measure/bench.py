"""A benchmark executable: asking what it offers, and measuring with it in one fresh process."""

import json
import math
import re
import tempfile
import time
from collections.abc import Collection, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from pathlib import Path

from hipgauge.errors import CannotVouchError, HipgaugeError, InputError
from hipgauge.files import write_atomically
from hipgauge.measure.child import Exit, run_child, run_children
from hipgauge.measure.locate import NAME
from hipgauge.model import Process, Status, filter_for, is_control
from hipgauge.read import load_process
from hipgauge.read.names import identity

_QUERY_TIME_LIMIT = 60.0
_HELP_TIME_LIMIT = 10.0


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

    def __init__(self, cause: str, log: str) -> None:
        super().__init__(cause)
        self.log = log


@dataclass(frozen=True, slots=True)
class Request:
    """What to measure. None leaves the choice to the executable."""

    suite: str | None = None
    filter: str = ""
    device: int | None = None
    managed: bool = False
    extra_flags: tuple[str, ...] = ()
    time_limit: float = 600.0

    @property
    def own_flags(self) -> list[str]:
        """Those that only hipgauge-bench knows."""
        valued = {"--suite": self.suite, "--device": self.device}
        flags = [f"{flag}={value}" for flag, value in valued.items() if value is not None]
        return [*flags, "--managed"] if self.managed else flags

    @property
    def filter_flags(self) -> list[str]:
        return [f"--benchmark_filter={self.filter}"] if self.filter else []


@dataclass(frozen=True)
class Bench:
    """hipgauge-bench or any other Google Benchmark executable, with the variables to start it under."""

    path: Path
    request: Request = field(default_factory=Request)
    environment: Mapping[str, str] = field(default_factory=dict)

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
            flag = self.request.own_flags[0].partition("=")[0]
            raise InputError(f"{self.path} is not {NAME}, so it takes no {flag}")
        return ours

    @cached_property
    def _counting_catalogue(self) -> Exit:
        return self._start(["--count", "--catalogue", "--suite=full", "--managed"], _QUERY_TIME_LIMIT)

    @property
    def why_not_counting(self) -> str:
        """Empty if it can count work on this machine."""
        if not self.is_ours:
            return f"{self.path} is not {NAME}"
        if "--count" not in self._help.out:
            return f"{self.path} is from a release that only times"
        answer = self._counting_catalogue
        return answer.last_words.removeprefix(f"{NAME}: ") if answer.status == _Code.CANNOT_COUNT else ""

    @property
    def countable(self) -> dict[str, tuple[str, bool]]:
        """Each benchmark but the controls: its child process, if any, and whether it is slow to count."""
        try:
            rows = json.loads(self._answer(self._counting_catalogue))
            return {row["name"]: (row["child"], row["counting"] == "slow") for row in rows}
        except (ValueError, LookupError, TypeError) as error:
            raise CannotVouchError(f"{self.path} --catalogue: the answer is no catalogue") from error

    def context(self) -> dict[str, str]:
        """The fingerprint that a process would have. Measures nothing."""
        if not self.is_ours:
            raise InputError(f"{self.path} is not {NAME}, so it cannot describe its GPU")
        answer = self._ask("--info", *self.request.own_flags)
        try:
            return {key: str(value) for key, value in json.loads(answer)["context"].items()}
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise CannotVouchError(f"{self.path} --info: the answer holds no context") from error

    def measure(
        self, output: Path, only: Collection[str] | None = None, *, time_left: float = math.inf
    ) -> Process:
        """Measure the request, or only these identities, into `output`.

        hipgauge-bench always measures its controls too: without them a run cannot be adjusted.
        """
        deadline = time.monotonic() + time_left
        if self.is_ours and (only is not None or self.request.filter):
            only = dict.fromkeys([*(self.selection if only is None else only), *self._controls])
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="hipgauge-only-") as listing:
            if only is None:
                selection = self.request.filter_flags
            elif self.is_ours:
                print(*only, sep="\n", file=listing, flush=True)
                selection = [f"--only={listing.name}"]
            else:
                selection = [f"--benchmark_filter={self._exact_filter(only)}"]
            flags = self._flags(selection, output)
            ending = self._start(flags, min(self.request.time_limit, deadline - time.monotonic()))
        return self._collect(ending, output)

    def count(
        self, shards: Mapping[Path, Collection[str]], at_once: int
    ) -> Generator[tuple[Path, Process | ProcessError], None, None]:
        """Count each list of benchmarks into its file, in a process of its own. Yields each as it ends."""
        outputs, commands = list(shards), []
        with tempfile.TemporaryDirectory(prefix="hipgauge-only-") as folder:
            for index, output in enumerate(outputs):
                write_atomically(listing := Path(folder, str(index)), "\n".join(shards[output]))
                own = ["--count", f"--only={listing}", "--benchmark_format=console"]
                commands.append([str(self.path), *self._flags(own, output)])
            with closing(
                run_children(commands, self.environment, self.request.time_limit, at_once)
            ) as endings:
                for index, ending in endings:
                    try:
                        yield outputs[index], self._collect(ending, outputs[index], work=True)
                    except ProcessError as error:
                        yield outputs[index], error

    def _flags(self, selection: Sequence[str], output: Path) -> list[str]:
        output.unlink(missing_ok=True)
        destination = [f"--benchmark_out={output.absolute()}", "--benchmark_out_format=json"]
        return [*self.request.own_flags, *self.request.extra_flags, *selection, *destination]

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
        return self._answer(self._start(flags, _QUERY_TIME_LIMIT))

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
            return CannotVouchError(cause)
        if "unrecognized command-line flag" in ending.err:
            return InputError(ending.last_words)
        return None

    def _nothing_selected(self) -> InputError:
        cause = f"no benchmark matches {self.request.filter!r}" if self.request.filter else "no benchmark ran"
        return InputError(f"{self.path}: {cause}")

    def _collect(self, ending: Exit, output: Path, *, work: bool = False) -> Process:
        log = ending.out + ending.err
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
        return process
