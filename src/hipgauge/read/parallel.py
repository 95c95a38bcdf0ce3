"""Reading many runs on all the cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_MOST_WORKERS = 16
_RUNS_PER_WORKER = 8  # starting one is not worth it for fewer


def read_each(read: Callable[[Path], T], paths: Sequence[Path]) -> Iterator[T]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(paths) // _RUNS_PER_WORKER, _MOST_WORKERS)
    if workers < 2:
        yield from map(read, paths)
        return
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers)
    try:
        yield from pool.map(read, paths)
    finally:
        pool.shutdown(cancel_futures=True)
