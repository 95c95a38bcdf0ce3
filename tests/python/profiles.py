"""Small profiles, as each profiler writes them. Calls are `(name, count, total nanoseconds)`."""

import json
import sqlite3
from contextlib import closing


def rocprof(*calls):
    head = '"Name","Calls","TotalDurationNs","AverageNs","Percentage","MinNs","MaxNs","StdDev"\n'
    return head + "".join(
        f'"{name}",{n},{total},{total / max(n, 1):f},1.0,1,9,0.0e+00\n' for name, n, total in calls
    )


def nsight(*calls):
    head = "Time (%),Total Time (ns),Num Calls,Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns),Name\n"
    return head + "".join(f"1.0,{total},{n},{total / n:.1f},1.0,1,9,0.0,{name}\n" for name, n, total in calls)


def rocpd_summary(*calls):
    head = '"Name","Calls","Duration (Nsec)","Average (Nsec)","Percent (Inc)"\n'
    return head + "".join(f'"{name}",{n},{total},{total / n},50.0\n' for name, n, total in calls)


def nsight_columns(*calls, unit="ns", size=1):
    lines = [
        f" Time (%)  Total Time ({unit})  Num Calls  Avg ({unit})  Name",
        " --------  ---  ---  ---  ----",
    ]
    digits = 0 if size == 1 else 6
    lines += [f"  50.0  {t / size:,.{digits}f}  {n:,}  {t / n / size:,.1f}  {name}  " for name, n, t in calls]
    return "\n".join(lines) + "\n"


def each_call(calls):
    start = 1191915574691984
    for name, n, total in calls:
        for _ in range(n):
            yield name, start, (start := start + total // n)


def rocprof_trace(*calls):
    head = '"Domain","Function","Process_Id","Thread_Id","Correlation_Id","Start_Timestamp","End_Timestamp"\n'
    return head + "".join(f'"HIP_RUNTIME_API","{name}",7,7,1,{a},{b}\n' for name, a, b in each_call(calls))


def rocpd(*regions, kernels=(), copies=()):
    """The bytes of a database. A region is a name, a start, an end and its arguments, and counts from 1."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE regions (id, guid, category, name, pid, tid, start, end, stack_id)")
        db.execute("CREATE TABLE region_args (id, guid, name, value)")
        db.execute("CREATE TABLE kernels (pid, stack_id)")
        db.execute("CREATE TABLE memory_copies (pid, stack_id, name, size)")
        for number, (name, start, end, arguments) in enumerate(regions, 1):
            category = "HIP_RUNTIME_API_EXT" if name.startswith("hip") else "HSA_CORE_API"
            row = number, category, name, start, end, number
            db.execute("INSERT INTO regions VALUES (?, 'g', ?, ?, 7, 7, ?, ?, ?)", row)
            db.executemany(f"INSERT INTO region_args VALUES ({number}, 'g', ?, ?)", arguments.items())
        db.executemany("INSERT INTO kernels VALUES (7, ?)", [(number,) for number in kernels])
        db.executemany("INSERT INTO memory_copies VALUES (7, ?, ?, ?)", copies)
        db.commit()
        return db.serialize()


def event(name, microseconds=5, category="cuda_runtime", at=1.5, thread=1, **args):
    place = {"pid": 1, "tid": thread, "ts": at, "dur": microseconds}
    return {"ph": "X", "cat": category, "name": name, **place, "args": args}


def trace(*events):
    others = [
        {"ph": "M", "name": "process_name", "args": {"name": "python"}},
        event("aten::add", 900, "cpu_op"),
    ]
    return json.dumps({"schemaVersion": 1, "traceEvents": [*others, *events], "traceName": "t"}, indent=1)


def pytorch(*calls):
    return trace(*(event(name, total / n / 1000) for name, n, total in calls for _ in range(n)))
