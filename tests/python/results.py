"""Small Google Benchmark files, written row by row."""

import json

GPU = {"gpu_arch": "sm_90", "gpu_name": "NVIDIA H200", "driver_version": "13000", "runtime_version": "12090"}


def row(name, time, unit="ns", **fields):
    return {"name": name, "iterations": 100, "real_time": time, "cpu_time": time, "time_unit": unit} | fields


def repeated(name, *times, **fields):
    marks = {"run_name": name, "run_type": "iteration", "repetitions": len(times)}
    return [row(name, time, repetition_index=i, **marks, **fields) for i, time in enumerate(times)]


def steady(name, time, **fields):
    """Nine repetitions within 0.2% of one time."""
    return repeated(name, *(time * (1 + step / 2000) for step in range(-4, 5)), **fields)


def aggregate(name, statistic, time):
    return row(f"{name}_{statistic}", time, run_name=name, run_type="aggregate", aggregate_name=statistic)


def failed(name, message="out of memory"):
    return row(name, 0, error_occurred=True, error_message=message)


def skipped(name, message="needs two devices"):
    return row(name, 0, skipped=True, skip_message=message)


def text(rows, context=None, **extra):
    context = {"date": "2026-01-05T02:00:00+00:00"} | (context or {})
    return json.dumps({"context": context, "benchmarks": rows, **extra}, indent=2) + "\n"


def write(path, rows, context=None, **extra):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text(rows, context, **extra))
    return path


def write_folder(folder, rows, context=GPU, processes=3, **extra):
    for number in range(1, processes + 1):
        write(folder / f"process-{number}.json", rows, context, **extra)
    return folder


def times(run, metric="real_time"):
    """Every repetition of every benchmark that has this metric."""
    found = {name: sum(run.repetitions(name, metric), ()) for name in run.benchmarks}
    return {name: list(values) for name, values in found.items() if values}
