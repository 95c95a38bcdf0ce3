"""Writing a run folder. At every moment it says what was planned, and holds only finished processes."""

import gzip
import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hipgauge import __version__
from hipgauge.errors import HipgaugeError, InputError
from hipgauge.files import write_atomically, writing
from hipgauge.measure.bench import Bench, ProcessError
from hipgauge.measure.child import termination_as_interrupt
from hipgauge.read.run import MANIFEST, MANIFEST_FORMAT, WORK

FAILURES_IN_A_ROW = 2
"""One crash may be chance. After this many, more tries would only waste the time limit."""

_PROBE_BYTES = 2**16


def require_free(path: Path) -> None:
    with writing(path):
        if path.exists() and not path.is_dir():
            raise InputError(f"{path}: not a folder")
        # Any JSON file would be read as one of the new run's processes.
        for pattern in (MANIFEST, "*.json", "*.json.gz", f"{WORK}/*.json", f"{WORK}/*.json.gz"):
            if found := next(path.glob(pattern), None):
                raise InputError(
                    f"{path} already holds a run ({found.relative_to(path)}): choose another folder with -o"
                )


class RunFolder:
    """A run being written."""

    def __init__(self, path: Path, bench: Bench, processes: int) -> None:
        require_free(path)
        self.path = path
        self.finished = 0
        self.work_processes = 0
        self._gzip = bench.request.gzip
        self.failures: list[str] = []
        self._manifest = {
            "format": MANIFEST_FORMAT,
            "processes": processes,
            "suite": bench.request.suite or ("default" if bench.is_ours else ""),
            "filter": bench.request.filter,
            "failures": self.failures,
            "executable": str(bench.path),
            "flags": [*bench.request.own_flags, *bench.request.extra_flags],
            "hipgauge_version": __version__,
        }
        with writing(path):
            path.mkdir(parents=True, exist_ok=True)
            (path / MANIFEST).touch(exist_ok=False)  # of two runs that start at once, one loses here
        try:
            self.amend()
        except InputError:
            self.withdraw()
            raise

    def amend(self, **fields: object) -> None:
        self._manifest.update(fields)
        write_atomically(self.path / MANIFEST, json.dumps(self._manifest, indent=2) + "\n")

    def plan_work(self, processes: int) -> None:
        """In addition to any that are planned already."""
        self.work_processes += processes
        self.amend(work_processes=self.work_processes)
        with writing(self.path):
            (self.path / WORK).mkdir(exist_ok=True)

    def draft(self, number: int, *, work: bool = False) -> Path:
        """Where a process writes. Readers pass it over until it is kept."""
        return self.path / (WORK if work else "") / f"process-{number}.partial"

    def keep(self, number: int, *, work: bool = False) -> None:
        draft = self.draft(number, work=work)
        with writing(self.path):
            if self._gzip:
                draft.write_bytes(gzip.compress(draft.read_bytes(), compresslevel=6, mtime=0))
            draft.replace(draft.with_suffix(".json.gz" if self._gzip else ".json"))
        self.finished += 1

    def fail(self, cause: str) -> None:
        self.failures.append(cause)
        self.amend()

    def fail_process(self, number: int, error: ProcessError, label: str, *, work: bool = False) -> None:
        self.require_room()
        self.fail(f"{label}: {error}")
        self.keep_log(number, error, work=work)

    def require_room(self) -> None:
        """A process that met a full disk seldom says so, and must not get the blame."""
        with writing(self.path), tempfile.TemporaryFile(dir=self.path) as probe:
            probe.write(bytes(_PROBE_BYTES))

    def drop_drafts(self) -> None:
        for draft in self._files("partial"):
            draft.unlink()

    def keep_log(self, number: int, error: ProcessError, *, work: bool = False) -> None:
        """After that of any earlier try at this process."""
        if error.log:
            path = self.draft(number, work=work).with_suffix(".log")
            with writing(path), path.open("a", encoding="utf-8") as log:
                log.write(error.log)

    def withdraw(self) -> None:
        """Free the folder again, for a run that could not begin."""
        for leftover in (*self._files("partial"), *self._files("log"), self.path / MANIFEST):
            leftover.unlink(missing_ok=True)
        with suppress(OSError):
            (self.path / WORK).rmdir()

    def _files(self, suffix: str) -> list[Path]:
        return [
            file for folder in (self.path, self.path / WORK) for file in folder.glob(f"process-*.{suffix}")
        ]


def side_folders(path: Path, benches: Mapping[str, Bench]) -> dict[str, RunFolder]:
    """A run for each set-up that takes turns, or none at all."""
    with ExitStack() as undo:
        folders = {}
        for name, bench in benches.items():
            folders[name] = RunFolder(path / name, bench, 1)
            undo.callback(folders[name].withdraw)
            folders[name].amend(alternated=True)
        undo.pop_all()
        return folders


@contextmanager
def guarded(*folders: RunFolder) -> Iterator[None]:
    """Record in the folders what ends their measurement early, or free them if it never began."""
    try:
        with termination_as_interrupt():
            try:
                yield
            except InputError:  # such as a process's complaint that it could not write
                for folder in folders:
                    folder.require_room()
                raise
    except (KeyboardInterrupt, HipgaugeError, OSError) as error:
        cannot_write = isinstance(error.__cause__ or error, OSError)
        began = any(folder.finished or (folder.failures and not cannot_write) for folder in folders)
        for folder in folders if cannot_write else ():
            folder.drop_drafts()  # which makes room to say so
        for folder in folders:
            if began:
                with suppress(InputError):  # the plan already shows that processes are missing
                    folder.fail(str(error) or "the measurement was interrupted")
            else:
                folder.withdraw()
        raise
