"""Progress on standard error: a bar on a terminal, a line per step in a log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

Advance = Callable[[float, str], None]
"""Takes the share that is done, and a few words on the present step."""


@contextmanager
def progress(stream: TextIO) -> Iterator[Advance]:
    if not stream.isatty():
        yield lambda _, step: print(step, file=stream, flush=True)
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (BarColumn(bar_width=20), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    # Redrawing is work beside the measurement, so it is rare.
    with Progress(*columns, console=Console(file=stream), refresh_per_second=1, transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda share, step: bar.update(task, completed=share, description=step, refresh=True)
