"""Writing a file so that a failure leaves the old one whole."""

import os
import shutil
from pathlib import Path

from hipgauge.errors import InputError


def write_atomically(path: Path, text: str) -> None:
    try:
        if _is_stream(path):
            with path.open("a", encoding="utf-8") as stream:
                stream.write(text)
        else:
            _replace(path.resolve(), text)
    except FileExistsError as error:  # from making the folder
        raise InputError(f"{path}: cannot write: {error.filename} is not a folder") from error
    except OSError as error:
        raise InputError(f"{path}: cannot write: {error.strerror}") from error


def _is_stream(path: Path) -> bool:
    """A device or a pipe cannot be replaced, and a log behind /dev/stdout must not be."""
    return path.parent in (Path("/dev"), Path("/dev/fd")) or (path.exists() and not path.is_file())


def _replace(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8", newline="") as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
