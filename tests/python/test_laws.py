"""The laws of every verdict, as seeded properties. "Same evidence, same verdict" is in test_scenes.py."""

import json
import random
import shutil
from dataclasses import replace

import pytest
from scenes import (
    AFTER,
    BENCHMARK,
    COMMANDS,
    FEW,
    Stage,
    changed,
    each_measurement,
    more_work,
    plus,
    sound_run,
    times,
)
from support import hipgauge
from synthetic import write_run

from hipgauge.model import Measurement, Status

OTHERS = [name for name in FEW if name != BENCHMARK]


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    return Stage(tmp_path_factory.mktemp("stage"), seed=1)


def a_regression(rng):
    return rng.choice(
        [
            changed(time=times(rng.uniform(1.4, 3))),
            more_work(rng.uniform(1.15, 2)),
            changed(mean=times(rng.uniform(1.5, 3))),
            changed(retained_bytes=plus(rng.uniform(64, 4096))),
            changed(syscalls=plus(rng.randint(1, 5))),
        ]
    )


def something_worse(rng):
    """In any benchmark, metric and processes."""
    names, places = [rng.choice([BENCHMARK, BENCHMARK, *OTHERS])], rng.sample(range(6), rng.randint(1, 6))
    metric = rng.choice(["time", "time", "time", "instructions", "mean", "atomics", "other_thread_cpu"])
    return changed(names, places, **{metric: times(rng.choice([1.05, 1.3, 2, 10, 1000]))})


def some_damage(rng):
    part, places = (
        rng.choice(["time", "work", "both"]),
        rng.choice([None, rng.sample(range(3), rng.randint(1, 3))]),
    )
    losses = [None, Measurement(Status.ERROR, message="boom"), Measurement(Status.SKIPPED, message="no")]
    loss = rng.choice([*losses, Measurement(message="past the cap")] if part == "work" else losses)
    return rng.choice(
        [
            lambda run: each_measurement(run, lambda _: loss, part=part, places=places),
            lambda run: each_measurement(run, lambda _: loss, part=part, places=places),
            lambda run: replace(run, processes=run.processes[:2]),
            lambda run: replace(run, work=None),
            changed(instructions=times(0), runtime_instructions=times(0)),
        ]
    )


@pytest.mark.parametrize("harm", [something_worse, some_damage], ids=["worse", "damage"])
@pytest.mark.parametrize("seed", range(12))
def test_neither_worse_measurements_nor_damage_ever_help(stage, harm, seed):
    rng = random.Random(f"{harm.__name__}{seed}")
    regression, further = a_regression(rng), harm(rng)
    codes = {command: stage.judge(command, lambda run: further(regression(run)))[0] for command in COMMANDS}
    assert 0 not in codes.values(), codes


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("seed", range(3))
def test_nor_does_a_file_that_is_cut_off_or_gone(stage, command, seed):
    rng = random.Random(seed)
    known = set(stage.folder.rglob("process-*.json"))
    words = stage.words(command, a_regression(rng))
    files = sorted(set(stage.folder.rglob("process-*.json")) - known)
    for file in rng.sample(files, len(files) // 2):
        file.unlink() if rng.random() < 0.5 else file.write_text(file.read_text()[: rng.randint(1, 2000)])
    if command == "trend":
        shutil.copy(stage.folder / "h.db", words[2])
        hipgauge(
            "history", "add", *sorted({f.parent for f in files if f.parent.name != "work"}), "--db", words[2]
        )
    assert hipgauge(*words).code != 0


def at_level(level):
    return lambda run: more_work(level)(changed(time=times(level))(run))


@pytest.mark.parametrize("seed", range(10))
def test_learning_never_blinds(tmp_path, monkeypatch, seed):
    """The code changes now and then. Whatever level a baseline agrees to learn, twice that does not pass."""
    monkeypatch.chdir(tmp_path)
    rng, runs, level, learned = random.Random(seed), [], 1.0, None
    for day in range(12):
        level *= rng.choice([1, 1, 1, 1, 1.4, 2, 0.7, 0.5]) if day > 1 else 1
        run = at_level(level)(sound_run(20 * seed + day))
        runs.append(write_run(tmp_path / f"night-{day}", run))
        hipgauge("history", "add", runs[-1], "--db", "h.db")
        ways = [runs[-rng.randint(1, 10) :], ["--db", "h.db"]]
        if learned:
            ways += [[runs[-1], "--add"], [runs[-1], "--add"], [runs[-1], "--accept", "*"]]
        if rng.random() < 0.2:
            hipgauge("history", "accept", day + 1, "--db", "h.db", "--reason", "meant")
        if hipgauge("baseline", *rng.choice(ways), "-o", "base.json").code == 0:
            learned = level
            for twice in (changed(time=times(2)), more_work(1 + level)):
                later = write_run(tmp_path / "later", twice(at_level(level)(sound_run(300))))
                assert hipgauge("check", later, "--baseline", "base.json").code != 0, (day, level)
                shutil.rmtree(later)
    assert learned


@pytest.mark.parametrize("seed", range(3))
def test_neither_order_nor_names_matter(tmp_path, monkeypatch, seed):
    def verdicts(folder, rng):
        (tmp_path / folder).mkdir()
        monkeypatch.chdir(tmp_path / folder)
        names = [f"{rng.random():.6f}" for _ in range(9)]
        for day, name in enumerate(names):
            run = sound_run(20 * seed + day, day)
            run = changed(time=times(1.4))(run) if day >= 9 - AFTER else run
            hosts = [replace(one, context=one.context | {"host_name": name}) for one in run.processes]
            write_run(tmp_path / folder / name, replace(run, processes=tuple(rng.sample(hosts, len(hosts)))))
        hipgauge("baseline", *rng.sample(names[:6], 6), "-o", "base.json")
        hipgauge("history", "add", *rng.sample(names, 9), "--db", "h.db")
        lines = (
            ["check", names[-1], "--baseline", "base.json"],
            ["diff", names[0], names[-1]],
            ["trend", "--db", "h.db", "--check"],
            ["fleet", *rng.sample(names, 9)],
        )
        reports = (json.loads(hipgauge(*line, "--format", "json").out) for line in lines)
        return [
            {one["name"]: (one["verdict"], round(one["change"], 5)) for one in r["benchmarks"]}
            for r in reports
        ]

    first = verdicts("first", random.Random(1))
    assert first == verdicts("second", random.Random(2))
    assert [found[BENCHMARK][0] for found in first] == ["regressed"] * 4
