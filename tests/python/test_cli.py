"""The command line around the commands, and scripts/compare.py."""

import json
import os
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from results import GPU, failed, row, steady, write, write_folder
from support import ROOT, hipgauge

from hipgauge import __version__
from hipgauge.commands import COMMANDS, show

VERSION = f"hipgauge {__version__}\n"


def start(*argv, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.run([str(word) for word in argv], timeout=60, **options)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_an_example(command):
    result = hipgauge(command, "--help")
    assert result.code == 0 and f"hipgauge {command} " in result.out.partition("\nexample:\n")[2]


def test_version_and_help():
    assert hipgauge("--version") == (0, VERSION, "")
    assert all(command in hipgauge("--help").out for command in COMMANDS)


@pytest.mark.parametrize(
    ("argv", "words"),
    [
        ("", "usage:"),
        ("show", "required: RUN"),
        ("show a --format junit", "invalid choice"),
        ("chek runs/today", "Did you mean check?"),
        ("--format json show a", "the command comes first"),
        ("a.json b.json c.json", "two to compare"),
        ("absent.json", "absent.json: cannot read"),
        ("absent.json other.json", "absent.json: cannot read"),
    ],
)
def test_bad_usage_exits_2(argv, words):
    result = hipgauge(*shlex.split(argv))
    assert (result.code, result.out) == (2, "") and words in result.err


def test_runs_alone_choose_their_command(tmp_path):
    old = write_folder(tmp_path / "old", steady("a", 100), processes=6)
    new = write_folder(tmp_path / "new", steady("a", 300), processes=6)
    baseline = tmp_path / "baseline.json"
    assert hipgauge("baseline", old, "-o", baseline).code == 0
    checked = hipgauge("check", new, "--baseline", baseline, "--format", "json")
    compared = hipgauge("diff", old, new, "--format", "json")
    assert (checked.code, compared.code) == (1, 1) and checked != compared
    assert hipgauge(new, "--baseline", baseline, "--format", "json") == checked
    assert hipgauge("--format", "json", baseline, new) == checked
    assert hipgauge(old, "--format", "json", new) == compared


@pytest.mark.parametrize(
    ("failure", "code", "words"),
    [
        (KeyboardInterrupt(), 3, "interrupted"),
        (ZeroDivisionError("by zero"), 3, "internal error: ZeroDivisionError: by zero"),
        (MemoryError(), 3, "MemoryError"),
        (ModuleNotFoundError("No module named 'scipy'"), 3, "'scipy': reinstall"),
        (PermissionError(13, "Permission denied", "runs"), 2, "runs: Permission denied"),
    ],
)
def test_no_failure_looks_like_a_regression(monkeypatch, failure, code, words):
    def fail(args, streams):
        raise failure

    monkeypatch.delenv("HIPGAUGE_DEBUG")
    monkeypatch.setattr(show, "execute", fail)
    result = hipgauge("show", "run")
    assert result.code == code and words in result.err


def test_an_install_without_its_dependencies_is_no_regression(tmp_path):
    path = write(tmp_path / "a.json", [row("a", 1)])
    bare = {"PYTHONPATH": str(ROOT / "src")}
    result = start(sys.executable, "-S", "-m", "hipgauge", "show", path, env=bare)
    assert result.returncode == 3 and "': reinstall" in result.stderr
    assert "Traceback" not in result.stderr


def test_error_messages_are_inert(tmp_path):
    path = write(tmp_path / "a.json", [row("a\x1b[2J", 1, "weeks")])
    for result in (hipgauge("show", path), hipgauge("show", path, "--\x1b[2J")):
        assert "\x1b" not in result.err and r"\x1b[2J" in result.err


@pytest.mark.parametrize(
    ("before", "name", "after", "start_of_report"),
    [
        ([], "r.html", [], "<!DOCTYPE html>"),
        ([], "r.htm", [], "<!DOCTYPE html>"),
        ([], "r.xml", [], "1 benchmark"),
        ([], "r.prom", [], "# HELP hipgauge_verdict"),
        (["--format=text"], "r.html", [], "1 benchmark"),
        ([], "r.html", ["--format=csv"], "name,"),
    ],
)
def test_the_output_s_suffix_is_the_default_format(tmp_path, before, name, after, start_of_report):
    hipgauge("show", write(tmp_path / "a.json", [row("a", 1)]), *before, "--output", tmp_path / name, *after)
    assert (tmp_path / name).read_text().startswith(start_of_report)


def test_a_suffix_that_the_command_cannot_honour_is_named(tmp_path):
    result = hipgauge("show", write(tmp_path / "a.json", [row("a", 1)]), "--output", tmp_path / "r.xml")
    assert "will hold plain text: this command has no junit format" in " ".join(result.err.split())


def test_a_report_never_replaces_its_input(tmp_path):
    path = write(tmp_path / "a.json", [row("a", 1)])
    assert hipgauge("show", path, "--output", path).code == 2
    assert hipgauge("show", path, "--output", "-").out.startswith("1 benchmark")


def test_a_log_behind_dev_stdout_keeps_what_it_held(tmp_path):
    path, log = write(tmp_path / "a.json", [row("a", 1)]), tmp_path / "log"
    log.write_text("earlier\n")
    with log.open("a") as stream:
        start(sys.executable, "-m", "hipgauge", "show", path, "--output=/dev/stdout", stdout=stream)
    assert log.read_text().startswith("earlier\n1 benchmark")


def test_an_output_that_cannot_be_written_exits_2(tmp_path):
    result = hipgauge("show", write(tmp_path / "a.json", [row("a", 1)]), "--output", tmp_path)
    assert result.code == 2 and "cannot write" in result.err
    result = hipgauge("show", tmp_path / "a.json", "--output", tmp_path / "a.json" / "report.txt")
    assert result.code == 2 and "a.json is not a folder" in result.err


@pytest.mark.parametrize(("rows", "code"), [([row("a", 1)], 0), ([failed("a")], 3)])
@pytest.mark.parametrize("format_name", ["text", "html"])
def test_a_closed_pipe_keeps_the_exit_code(tmp_path, rows, code, format_name):
    reader, writer = os.pipe()
    os.close(reader)
    path = write(tmp_path / "a.json", rows)
    with os.fdopen(writer) as pipe:
        result = start(sys.executable, "-m", "hipgauge", "show", path, "--format", format_name, stdout=pipe)
    assert (result.returncode, result.stderr) == (code, "")


def test_an_ascii_locale(tmp_path):
    path = write(tmp_path / "a.json", [row("größe", 1500)], GPU)
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    result = start(sys.executable, "-m", "hipgauge", "show", path, env=ascii_only)
    assert result.returncode == 0 and r"gr\xf6\xdfe  1.5 us" in result.stdout


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "my checkout"
    (root / "scripts").mkdir(parents=True)
    shutil.copy(ROOT / "scripts" / "compare.py", root / "scripts")
    (root / "src").symlink_to(ROOT / "src")
    return root


def test_compare_py_hands_over_to_the_checkout_s_venv(checkout, tmp_path):
    python = checkout / ".venv" / "bin" / "python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)
    write(tmp_path / "a.json", [row("a", 7)])
    (tmp_path / "link.py").symlink_to(checkout / "scripts" / "compare.py")
    # -S hides every installed package, as in a system's bare Python.
    result = start(sys.executable, "-S", "link.py", "show", "a.json", "--format=json", cwd=tmp_path)
    assert json.loads(result.stdout)["benchmarks"][0]["time_ns"] == 7


def test_compare_py_uses_a_python_that_has_the_dependencies(checkout):
    (checkout / ".venv" / "bin").mkdir(parents=True)
    (checkout / ".venv" / "bin" / "python").symlink_to(Path("/no/such/python"))
    assert start(sys.executable, checkout / "scripts" / "compare.py", "--version").stdout == VERSION


def test_compare_py_looks_for_the_dependencies_that_are_declared():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    looked_for = runpy.run_path(ROOT / "scripts" / "compare.py")["DEPENDENCIES"]
    assert set(looked_for) == {line.partition(">")[0].lower() for line in declared if "nvidia" not in line}


def test_compare_py_otherwise_says_how_to_create_the_venv(checkout):
    result = start(sys.executable, "-S", checkout / "scripts" / "compare.py", "--version")
    assert result.returncode == 2 and f'-m venv "{checkout.resolve()}/.venv"' in result.stderr
