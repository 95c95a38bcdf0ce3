"""Small made-up runs of ten benchmarks, op/0 to op/9, written to the current folder."""

import json
import random
from pathlib import Path

import pytest
from support import hipgauge

GPU = {"gpu_arch": "gfx000", "gpu_name": "Synthetic GPU"}
CHECK = ("--baseline", "base.json")
TREND = ("trend", "--db", "h.db", "--check")
LEARN = ("baseline", "--db", "h.db", "-o", "base.json")
ADD = ("--add", "-o", "base.json")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def expect(codes, *words, naming=""):
    result = hipgauge(*words)
    assert result.code in codes and naming in result.out + result.err, result.out + result.err
    return result


def zero(row):
    return row | {"instructions": 0, "runtime_instructions": 0}


def skip(row, process):
    return row | {"skipped": True, "skip_message": "no peer"} if row["name"] == "op/1" else row


def keep(row, process):
    return row


def scaled(row, factor):
    return row | {key: row[key] * factor for key in ("real_time", "cpu_time", "p50", "p99")}


def slow(factor, *names, processes=6):
    """An edit that slows these benchmarks, or all but the controls, in the first so many processes."""

    def edit(row, process):
        chosen = row["name"] in names if names else not row["name"].startswith("control/")
        return scaled(row, factor) if chosen and process <= processes else row

    return edit


def failed(row, process):
    return row | {"error_occurred": True, "error_message": "no device"}


def run(path, day, edit=keep, context=GPU, controls=1, processes=6):
    """Controls and ten benchmarks of 1 us with 1% noise. `edit` changes one, or drops it with None."""
    noise = random.Random(f"{path}{day}")
    names = [f"control/c{i}" for i in range(controls)] + [f"op/{i}" for i in range(10)]
    Path(path).mkdir(parents=True)
    for process in range(1, processes + 1):
        benchmarks = []
        for name in names * 3:
            times = dict.fromkeys(("real_time", "cpu_time", "p50", "p99"), noise.gauss(1000, 10))
            benchmarks.append(edit({"name": name, "time_unit": "ns", **times}, process))
        date = {"date": f"2026-{1 + day // 28:02}-{1 + day % 28:02}T00:00:0{process}+00:00"}
        document = {"context": date | context, "benchmarks": [row for row in benchmarks if row]}
        Path(path, f"process-{process}.json").write_text(json.dumps(document))
    Path(path, "run.manifest").write_text(json.dumps({"format": 1, "processes": processes}))
    return path


def nights(days, **options):
    return [run(f"night-{day}", day, **options) for day in days]


def baseline(**options):
    """Writes night-0 to night-5, and learns base.json from them."""
    expect({0}, "baseline", *nights(range(6), **options), "-o", "base.json")


def history(*runs, verdict="pass"):
    expect({0}, "history", "add", *runs, "--db", "h.db", "--verdict", verdict)


def fleet(path, edits, day=0, context=GPU):
    for number, edit in enumerate(edits):
        run(
            f"{path}/n{number}", day, edit, context | {"gpu_uuid": f"GPU-{number}", "host_name": f"n{number}"}
        )
    return path


def counted(path, day, edit=lambda row: row, context=GPU, times=keep):
    """A run whose ten benchmarks also have 1000 instructions. With `times=None`, it has work alone."""
    if times:
        run(path, day, times, context)
    counts = {
        "real_time": 1,
        "time_unit": "ns",
        "instructions": 1000,
        "runtime_instructions": 900,
        "syscalls": 0,
    }
    benchmarks = [edit({"name": f"op/{i}", **counts}) for i in range(10)]
    date = {"date": f"2026-01-{1 + day:02}T00:00:09+00:00"}
    Path(path, "work").mkdir(parents=True)
    Path(path, "work/process-1.json").write_text(
        json.dumps({"context": date | context, "benchmarks": benchmarks})
    )
    Path(path, "run.manifest").write_text(
        json.dumps({"format": 1, "processes": 6 * bool(times), "work_processes": 1})
    )
    return path


def op_1(**counts):
    return lambda row: row | counts if row["name"] == "op/1" else row


def more_work(factor):
    return op_1(instructions=1000 * factor, runtime_instructions=900 * factor)


def counted_baseline():
    expect({0}, "baseline", *(counted(f"night-{day}", day) for day in range(6)), "-o", "base.json")


def node_history(days, edit_for, gpus=4):
    """Nights of `run --all-devices`, as nightly.sh stores them. `edit_for` takes the day and the GPU."""
    for day in range(days):
        for gpu in range(gpus):
            place = {"host_name": "n1", "gpu_count": str(gpus), "gpu_uuid": f"GPU-{gpu}"}
            date = {"date": f"2026-01-{1 + day:02}T00:0{gpu}:00+00:00"}
            run(f"night-{day}/gpu-{gpu}", day, edit_for(day, gpu), GPU | place | date, processes=3)
    history(*(f"night-{day}" for day in range(days)))


def split(path, day, own=1000, libc=0, context=GPU, others=1000):
    """A run with work. op/1 executes `own` instructions in the runtime, and `libc` outside it."""
    document = json.loads(Path(run(path, day, context=context), "process-1.json").read_text())
    counts = {f"op/{i}": (own, libc) if i == 1 else (others, 0) for i in range(10)}
    document["benchmarks"] = [
        {
            "name": name,
            "time_unit": "ns",
            "real_time": 1,
            "instructions": inside + outside,
            "runtime_instructions": inside,
        }
        | {"instructions_in:libamdhip64": inside, "instructions_in:libc": outside}
        for name, (inside, outside) in counts.items()
    ]
    Path(path, "work").mkdir()
    Path(path, "work/process-1.json").write_text(json.dumps(document))
    Path(path, "run.manifest").write_text(json.dumps({"format": 1, "processes": 6, "work_processes": 1}))
    return path


def with_counters(name="op/1", **usual):
    """Every row has these counters, and `name` the ones given later."""
    return lambda **own: lambda row, p: row | usual | (own if row["name"] == name else {})


def policy(text):
    Path("p.toml").write_text(text)
    return "--policy", "p.toml"


def nodes(root, count=6, gpus=4, edit=lambda n, g: keep, context=lambda n, g: {}, day=0):
    for n in range(count):
        for g in range(gpus):
            place = {"gpu_uuid": f"GPU-{n}-{g}", "host_name": f"n{n}", "gpu_count": str(gpus)}
            run(f"{root}/n{n}/gpu-{g}", day, edit(n, g), GPU | place | context(n, g), processes=3)
    return root
