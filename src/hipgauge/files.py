"""Writing a file so that a failure leaves the old one intact, and nothing else."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hipgauge.errors import InputError

_FULL = {errno.ENOSPC: "the disk is full", errno.EDQUOT: "the disk is full for this user"}


def cause_of(error: OSError) -> str:
    told = error.strerror or str(error)
    return f"{_FULL[error.errno]} ({told})" if error.errno in _FULL else told


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write into an error that names the file and the cause."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot write: {cause_of(error)}") from error


def write_atomically(path: Path, text: str) -> None:
    with writing(path):
        if is_stream(path):
            with path.open("a", encoding="utf-8") as stream:
                stream.write(text)
        else:
            require_writable(path)
            _replace(real_path(path), text)


@contextmanager
def one_writer(path: Path) -> Iterator[None]:
    """Wait until no other process is updating this file. The lock is a file beside it, for the while."""
    if is_stream(path):
        yield
        return
    from filelock import FileLock  # slow to import, and few commands need it

    require_writable(path)
    lock = real_path(path).with_name(f".{real_path(path).name}.lock")
    with ExitStack() as held:
        with writing(path):
            held.enter_context(FileLock(lock))
        held.callback(lock.unlink, missing_ok=True)  # or it would be committed with the baselines
        yield


def require_writable(path: Path) -> None:
    with writing(path):
        target = real_path(path)
        folder = next(parent for parent in (*target.parents, target) if parent.exists())
        if target.is_dir():
            raise InputError(f"{path}: cannot write: it is a folder")
        if not folder.is_dir():
            raise InputError(f"{path}: cannot write: {folder} is not a folder")
        if not os.access(folder, os.W_OK):
            raise InputError(f"{path}: cannot write: {folder} is read-only, or permission is denied")


def real_path(path: Path) -> Path:
    """`Path.resolve` raises RuntimeError at a loop of links."""
    return Path(os.path.realpath(path))


def is_stream(path: Path) -> bool:
    """A device or a pipe cannot be replaced, and a log behind /dev/stdout must not be."""
    return path.parent in (Path("/dev"), Path("/dev/fd")) or (
        path.exists() and not path.is_file() and not path.is_dir()
    )


def _replace(path: Path, text: str) -> None:
    missing = [folder for folder in path.parents if not folder.exists()]
    # Neither a run's readers nor node_exporter look at such a name.
    draft = path.with_name(f".hipgauge-{os.urandom(6).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("x", encoding="utf-8", newline="") as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except BaseException:
        with suppress(OSError):
            draft.unlink(missing_ok=True)
            for folder in filter(Path.exists, missing):
                folder.rmdir()
        raise
