"""What a release offered keeps working: flags, exit codes, JSON keys, Python names and digests.

Each file in fixtures/released/ records one release. `python tests/python/test_released.py FILE` writes one.
"""

import contextlib
import inspect
import json
import os
import re
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from support import FIXTURES, hipgauge, sim_bench
from synthetic import edited, make_run, write_run

import hipgauge as package
from hipgauge import cli, errors
from hipgauge.api import Response
from hipgauge.baseline import load_baseline
from hipgauge.commands import COMMANDS
from hipgauge.model import Status

SAMPLES = FIXTURES / "formats"
RELEASES = sorted((FIXTURES / "released").glob("*.json"))
ACTIONS = ("add", "list", "export", "exclude", "accept")
SCENARIOS = (
    "baseline before/n0 before/n1 before/n2 before/n3 before/n4 before/n5 -o base.json",
    "calibrate before/n0 before/n1 before/n2",
    "show before/n0",
    "show broken",
    "show absent",
    "check before/n0 --baseline base.json",
    "check after/n0 --baseline base.json",
    "check broken --baseline base.json",
    "check before/n0",
    "base.json after/n0",
    "diff before/n0 before/n1",
    "diff before/n0 after/n0",
    "diff --paired before/n0 after/n0 after/n1",
    "diff before/n0 broken",
    "before/n0 after/n0",
    "history list --db h.db",
    "trend --db h.db",
    "trend --db h.db --check",
    "trend --db absent.db",
    "fleet before",
    "fleet before after/n0",
    "fleet before broken",
    "fleet --before before --after after",
    "doctor --bench SIM",
    "ab -o ab --bench SIM --filter ^event/record$ --setup a --setup b HIPGAUGE_SIM_DELAY=hipEventRecord:900",
)


def flags():
    commands = [*COMMANDS, *(f"history {action}" for action in ACTIONS)]
    helps = {command: hipgauge(*command.split(), "--help").out for command in commands}
    option = re.compile(r"^  (-\S.*?)(?:  |$)", re.MULTILINE)
    return {
        command: sorted(re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(option.findall(text))))
        for command, text in helps.items()
    }


def key_paths(value, prefix=""):
    if isinstance(value, dict):
        for key, item in value.items():
            yield prefix + key
            yield from key_paths(item, f"{prefix}{key}.")
    elif isinstance(value, list):
        for item in value:
            yield from key_paths(item, prefix)


def answers():
    """Each scenario's exit code and JSON keys."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.chdir(scratch),
        mock.patch.dict(os.environ, HIPGAUGE_SIM_CLOCK="virtual"),
    ):
        quiet = {"run_noise": 0.005, "process_noise": 0.005}
        for node in range(6):
            context = {"gpu_uuid": f"GPU-{node}"}
            write_run(Path(f"before/n{node}"), make_run(node, context=context, **quiet))
            context["driver_version"] = "200"
            slower = make_run(10 + node, context=context, scale={"event/*": 2}, **quiet)
            write_run(Path(f"after/n{node}"), slower)
        write_run(Path("broken"), edited(make_run(20, **quiet), "event/record", status=Status.ERROR))
        hipgauge("history", "add", *Path().glob("*/n?"), "--db", "h.db")
        found = {}
        for line in SCENARIOS:
            words = [sim_bench() if word == "SIM" else word for word in line.split()]
            result = hipgauge(*words, "--format", "json")
            keys = set(key_paths(json.loads(result.out or "{}")))
            found[line] = {"exit": result.code, "keys": sorted(k for k in keys if "context.env." not in k)}
        return found


def parameters(function):
    """Such as `path`, `where=` (it has a default) and `*strict=` (by keyword only)."""
    return [
        "*" * (one.kind is one.KEYWORD_ONLY) + one.name + "=" * (one.default is not one.empty)
        for one in inspect.signature(function).parameters.values()
    ]


def python_names():
    found = {name: parameters(getattr(package, name)) for name in package.__all__}
    found |= {
        f"Response.{name}": []
        for name in ("verdict", "exit_code", "to_dict", "render")
        if hasattr(Response, name)
    }
    found |= {f"errors.{name}": [] for name in ("InputError", "CannotVouchError") if hasattr(errors, name)}
    return found | {"cli.main": parameters(cli.main)}


@pytest.fixture(params=RELEASES, ids=lambda path: path.stem)
def released(request):
    return json.loads(request.param.read_text())


def test_flags_stay(released):
    now = flags()
    assert not {(c, flag) for c, old in released["flags"].items() for flag in old if flag not in now[c]}


def test_exit_codes_and_json_keys_stay(released):
    now, old = answers(), released["answers"]
    assert {line: now[line]["exit"] for line in old} == {line: old[line]["exit"] for line in old}
    assert not {(line, key) for line in old for key in old[line]["keys"] if key not in now[line]["keys"]}


def test_python_names_and_parameters_stay(released):
    now = python_names()
    assert not released["python"].keys() - now.keys()
    for name, old in released["python"].items():
        by_place = [one for one in old if one[0] != "*"]
        assert now[name][: len(by_place)] == by_place, name
        assert set(old) <= set(now[name]), name
        assert not old or all(one.endswith("=") for one in now[name] if one not in old), name


def test_a_stored_baseline_knows_its_run_again(tmp_path):
    assert hipgauge("baseline", SAMPLES / "run-v1", "-o", tmp_path / "b.json").code == 0
    assert json.loads((tmp_path / "b.json").read_text())["runs"][0]["digest"] == "d411b6f522e7"


def test_what_release_0_3_added_to_runs_and_baselines_still_opens():
    run, baseline = package.load_run(SAMPLES / "run-v1-0.3"), SAMPLES / "baseline-v1-0.3.json"
    assert (run.plan.places, run.shortfalls) == ((0, 1, 0, 1), ())
    assert "once in 100 calls" in " ".join(hipgauge("show", run.path).out.split())
    assert "event/record;hipEventRecord" in hipgauge("show", run.path, "--format", "folded").out
    assert load_baseline(baseline).trees["event/record"]
    (row,) = (one for one in package.check(run, baseline).to_dict()["benchmarks"] if not one["control"])
    assert {"p50", "mean", "retained_bytes", "instructions", "allocations"} <= row["metrics"].keys()


if __name__ == "__main__":
    record = {"flags": flags(), "answers": answers(), "python": python_names()}
    sections = (
        f'"{title}": {{\n' + ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in part.items()) + "\n}"
        for title, part in record.items()
    )
    Path(sys.argv[1]).write_text("{" + ",\n".join(sections) + "}\n")
