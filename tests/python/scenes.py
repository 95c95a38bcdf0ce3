"""One made-up history of unchanged and changed runs, put before every command that judges."""

import json
from dataclasses import replace
from pathlib import Path

from support import hipgauge
from synthetic import CONTROLS, SUITE, counted, make_run, write_run

from hipgauge.model import Plan
from hipgauge.summary.vitals import VITALS

BENCHMARK = "launch/round_trip"
assert BENCHMARK in VITALS
FEW = {name: SUITE[name] for name in (BENCHMARK, "launch/enqueue/args:0", "event/record")}
BEFORE, AFTER = 6, 3
COMMANDS = ("check", "diff", "ab", "trend", "fleet", "upgrade")
TIMES = ("p50", "real_time", "cpu_time", "p99", "mean", "window_p50")


def sound_run(seed, gpu=0, figures=FEW):
    """With every metric that hipgauge measures, and a counter of the user's in each kind of process."""
    context = {"gpu_uuid": f"GPU-{gpu}", "host_name": f"node-{gpu}"}
    noise = {
        "controls": dict(list(CONTROLS.items())[:2]),
        "run_noise": 0.005,
        "process_noise": 0.005,
        "repetitions": 1,
    }
    run = counted(make_run(seed, figures=figures, context=context, **noise), libc=1000)

    def at_full_speed(metrics):
        (time,) = metrics["p50"]
        sustained = {"mean": 1.02 * time, "window_p50": time, "other_thread_cpu": 0.01 * time, "misses": 50}
        retained = dict.fromkeys(("retained_bytes", "retained_device_bytes", "retained_handles"), 0)
        return metrics | {metric: (float(value),) for metric, value in (sustained | retained).items()}

    def with_further_counts(metrics):
        counts = {
            "allocations": 2,
            "allocator_instructions": 200,
            "packets": 1,
            "thread_waits": 0,
            "spills": 30,
        }
        return metrics | {metric: (float(value),) for metric, value in counts.items()}

    run = each_measurement(run, lambda one: replace(one, metrics=at_full_speed(one.metrics)), figures)
    return each_measurement(
        run, lambda one: replace(one, metrics=with_further_counts(one.metrics)), figures, "work"
    )


def each_measurement(run, edit, names=(BENCHMARK,), part="time", places=None):
    """`edit` changes a measurement, or drops it by returning None. `part` is time, work or both."""

    def edited(place, process):
        if places is not None and place not in places:
            return process
        found = {name: edit(one) if name in names else one for name, one in process.measurements.items()}
        return replace(process, measurements={name: one for name, one in found.items() if one})

    if part != "time":
        run = replace(run, work=each_measurement(run.work, edit, names, places=places))
    if part != "work":
        run = replace(run, processes=tuple(edited(*pair) for pair in enumerate(run.processes)))
    return run


def changed(names=(BENCHMARK,), places=None, **edits):
    """Each edit is a function of a metric's value. `time` stands for all the times."""
    edits = dict.fromkeys(TIMES, edits.pop("time")) | edits if "time" in edits else edits

    def edit(one):
        metrics = {
            metric: tuple(map(edits.get(metric, float), values)) for metric, values in one.metrics.items()
        }
        return replace(one, metrics=metrics)

    return lambda run: each_measurement(run, edit, names, "both", places)


def times(factor):
    return lambda value: value * factor


def plus(amount):
    return lambda value: value + amount


def more_work(factor):
    gain = plus(5000 * (factor - 1))
    return changed(instructions=gain, runtime_instructions=gain)


class Stage:
    """Unchanged runs, and a baseline and a history of them."""

    def __init__(self, folder, seed=0, prepare=lambda run: run):
        self.folder, self._seed, self._prepare, self._plays = Path(folder), 20 * seed, prepare, 0
        self.nights = [self._write(f"night-{day}", day) for day in range(BEFORE)]
        for gpu in range(BEFORE):
            self._write(f"before/node-{gpu}", gpu, gpu)
        self.turns = self._write("turns", 0, in_turns=True)
        assert hipgauge("baseline", *self.nights, "-o", self.folder / "base.json").code == 0
        assert hipgauge("history", "add", *self.nights, "--db", self.folder / "h.db").code == 0

    def _write(self, name, day, gpu=0, edit=lambda run: run, in_turns=False):
        run = edit(self._prepare(sound_run(self._seed + day, gpu)))
        if in_turns:
            run = replace(run, plan=replace(run.plan or Plan(6), alternated=True))
        return write_run(self.folder / name, run)

    def words(self, command, edit):
        """The command line that judges runs to which `edit` has happened."""
        self._plays += 1
        play = f"play-{self._plays}"
        if command == "check":
            return ["check", self._write(play, BEFORE, 0, edit), "--baseline", self.folder / "base.json"]
        if command == "diff":
            return ["diff", self.nights[0], self._write(play, BEFORE, 0, edit)]
        if command == "ab":  # which judges its stored runs by this very command
            return ["diff", "--paired", self.turns, self._write(play, BEFORE, 0, edit, in_turns=True)]
        if command == "trend":
            (db := self.folder / f"{play}.db").write_bytes((self.folder / "h.db").read_bytes())
            nights = [self._write(f"{play}/{day}", BEFORE + day, 0, edit) for day in range(AFTER)]
            hipgauge("history", "add", *nights, "--db", db)
            return ["trend", "--db", db, "--check"]
        if command == "fleet":
            return ["fleet", self.folder / "before", self._write(play, BEFORE, BEFORE, edit)]
        for gpu in range(BEFORE):
            self._write(f"{play}/node-{gpu}", BEFORE + gpu, gpu, edit)
        return [
            "fleet",
            "--before",
            self.folder / "before",
            "--after",
            self.folder / play,
            "--assume-upgraded",
        ]

    def judge(self, command, edit, *flags):
        """The exit code and the JSON."""
        result = hipgauge(*self.words(command, edit), *flags, "--format", "json")
        return result.code, json.loads(result.out) if result.out else {"error": result.err}
