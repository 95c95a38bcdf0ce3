"""The SQLite database that rocprofv3 writes by default, through the views that it offers to readers."""

import re
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from hipgauge.errors import InputError
from hipgauge.workload.log import NO_CORRELATION, Caller, CallLog, rounded
from hipgauge.workload.profile import LARGEST, MAX_NAME, Call, Tally

_ARGUMENTS = """
    SELECT guid, id,
        max(CASE WHEN name IN ('sizeBytes', 'size') THEN value END) AS bytes,
        max(CASE WHEN name = 'kind' THEN value END) AS kind,
        max(CASE WHEN name IN ('stream', 'hStream') THEN value END) AS on_stream
    FROM region_args WHERE name IN ('sizeBytes', 'size', 'kind', 'stream', 'hStream') GROUP BY guid, id"""
_SIDES = re.compile(r"(?:(H)ost|(D)evice)_?to_?(?:(H)ost|(D)evice)", re.IGNORECASE)


def read_database(file: Path, path: Path) -> Mapping[Call, Tally]:
    """`file` holds the content of `path`. Nothing, if it is another tool's database."""
    log = CallLog(path)
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as db:
            db.text_factory = lambda data: data.decode(errors="replace")
            if not _columns(db, "regions") >= {"category", "name", "start", "end"}:
                return {}
            _read_calls(db, log, path)
            _read_device(db, log)
    except sqlite3.Error as error:
        raise InputError(f"{path}: cannot read it as a rocpd database: {error}") from error
    return log.tallies()


def _read_calls(db: sqlite3.Connection, log: CallLog, path: Path) -> None:
    """HSA's calls and the program's own ranges are regions too, but overlap HIP's."""
    present = _columns(db, "regions")
    identity = ", ".join(name if name in present else "NULL" for name in ("pid", "tid", "stack_id"))
    if {"guid", "id"} <= present & _columns(db, "region_args"):
        arguments = f"bytes, kind, on_stream FROM regions LEFT JOIN ({_ARGUMENTS}) USING (guid, id)"
    else:
        arguments = "NULL, NULL, NULL FROM regions"
    query = f'SELECT name, start, "end" - start, {identity}, {arguments} WHERE category LIKE ?'
    for name, start, time_ns, process, thread, stack, size, kind, stream in db.execute(query, ("HIP%",)):
        call = Call(str(name)[:MAX_NAME], rounded(size), _direction(kind))
        if not isinstance(start, int | float) or time_ns is None or not 0 <= time_ns < LARGEST:
            raise InputError(f"{path}: {call.name}, which starts at {start}, has no duration of zero or more")
        caller = Caller(str(process), str(thread), "" if stream is None else str(stream))
        log.add_call(call, caller, start, time_ns, _correlation(process, stack))


def _read_device(db: sqlite3.Connection, log: CallLog) -> None:
    if _columns(db, "kernels") >= {"pid", "stack_id"}:
        for process, stack in db.execute("SELECT pid, stack_id FROM kernels"):
            log.add_device_event(_correlation(process, stack))
    if _columns(db, "memory_copies") >= {"pid", "stack_id", "name", "size"}:
        for process, stack, name, size in db.execute("SELECT pid, stack_id, name, size FROM memory_copies"):
            log.add_device_event(_correlation(process, stack), Call("", rounded(size), _direction(name)))


def _columns(db: sqlite3.Connection, view: str) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (view,))}


def _correlation(process: object, stack: object) -> int:
    """A call and its work on the device share a `stack_id`, which each process counts from 1."""
    return hash((process, stack)) if stack else NO_CORRELATION


def _direction(text: object) -> str:
    """From `HostToDevice` or `MEMORY_COPY_HOST_TO_DEVICE`."""
    sides = _SIDES.search(text) if isinstance(text, str) else None
    return "2".join(filter(None, sides.groups())).lower() if sides else ""
