"""Small profiles, as each profiler writes them. Calls are `(name, count, total nanoseconds)`."""

import json


def rocprof(*calls):
    head = '"Name","Calls","TotalDurationNs","AverageNs","Percentage","MinNs","MaxNs","StdDev"\n'
    return head + "".join(
        f'"{name}",{n},{total},{total / max(n, 1):f},1.0,1,9,0.0e+00\n' for name, n, total in calls
    )


def nsight(*calls):
    head = "Time (%),Total Time (ns),Num Calls,Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns),Name\n"
    return head + "".join(f"1.0,{total},{n},{total / n:.1f},1.0,1,9,0.0,{name}\n" for name, n, total in calls)


def event(name, microseconds=5, category="cuda_runtime", **args):
    return {"ph": "X", "cat": category, "name": name, "pid": 1, "ts": 1.5, "dur": microseconds, "args": args}


def trace(*events):
    others = [
        {"ph": "M", "name": "process_name", "args": {"name": "python"}},
        event("aten::add", 900, "cpu_op"),
    ]
    return json.dumps({"schemaVersion": 1, "traceEvents": [*others, *events], "traceName": "t"}, indent=1)


def pytorch(*calls):
    return trace(*(event(name, total / n / 1000) for name, n, total in calls for _ in range(n)))
