"""Progress on standard error: one line that is redrawn on a terminal, and a few lines in a log."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

Advance = Callable[[float, str], None]
"""Takes the share that is done, and a few words on the present step."""

_LOG_STEP = 0.15
"""A log gets a line when this much more is done."""
_ERASE_LINE = "\r\x1b[K"


@contextmanager
def progress(stream: TextIO) -> Iterator[Advance]:
    if not stream.isatty():
        yield _logged(stream)
        return

    def redraw(share: float, step: str) -> None:
        line = f"{min(share, 1):4.0%} {step}"
        print(_ERASE_LINE + line[: _columns(stream) - 1], end="", file=stream, flush=True)

    try:
        yield redraw
    finally:
        with suppress(OSError):  # the terminal may have been closed
            print(_ERASE_LINE, end="", file=stream, flush=True)


def _logged(stream: TextIO) -> Advance:
    due = 0.0

    def log(share: float, step: str) -> None:
        nonlocal due
        if share >= due:
            print(step, file=stream, flush=True)
            due = share + _LOG_STEP

    return log


def _columns(terminal: TextIO) -> int:
    with suppress(OSError):
        return os.get_terminal_size(terminal.fileno()).columns or 80
    return 80
