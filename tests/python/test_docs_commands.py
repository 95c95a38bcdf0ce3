"""The manual's examples, run on the simulated runtime as a reader would type them.

A command must exit 0, unless marked `# exits N`. A block after `<!-- not run: WHY -->` is only parsed.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from executable import needs_counting
from profiles import pytorch
from runtimes import BUILD, write_sources
from support import ROOT, sim_bench

from hipgauge.cli import _parse
from hipgauge.policy import load_policy

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
JOBS = ("gating.md", "comparing.md", "tracking.md", "fleets.md", "own-benchmarks.md")
BLOCK = re.compile(r"^(<!-- not run: .* -->\n)?```(\w*)\n((?s:.*?))^```", re.MULTILINE)


def blocks(page, language, *, runnable=False):
    found = [(mark, body) for mark, name, body in BLOCK.findall(page.read_text()) if name == language]
    return [body for mark, body in found if not (runnable and (mark or page.name == "amd.md"))]


def commands(page, *, runnable=False):
    lines = "".join(blocks(page, "sh", runnable=runnable)).replace("\\\n", "").splitlines()
    return [line for line in lines if line.strip() and not line.startswith("#")]


def pages_with(language, **which):
    found = [page for page in PAGES if blocks(page, language, **which)]
    assert found
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


def follow(lines, folder):
    """One shell, set up as the README says for a machine with no GPU. It stops at a wrong exit code."""
    script = commands(ROOT / "README.md", runnable=True)[:2]
    for line in lines:
        wanted = re.search(r"# exits (\d)", line)
        script += [f"echo '$' {shlex.quote(line)}", line, f"[ $? = {wanted[1] if wanted else 0} ] || exit 1"]
    return subprocess.run(
        ["bash", "-c", "\n".join(script)],
        cwd=folder,
        env={name: value for name, value in os.environ.items() if not name.startswith("HIPGAUGE_SIM_")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


@pytest.fixture
def checkout(tmp_path):
    """What the quickstart leaves, and the builds and the profile that a reader brings."""
    for name in (".venv/bin", "build"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / ".venv/bin/activate").write_text(
        f"PATH={shlex.quote(str(Path(sys.executable).parent))}:$PATH"
    )
    (tmp_path / "build/sim").symlink_to(sim_bench().parent)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "trace.json").write_text(pytorch(("hipEventRecord", 10, 20_000)))
    for night, delay in {"01": 1, "02": 1, "03": 1, "04": 500}.items():
        (source := tmp_path / "source" / night).mkdir(parents=True)
        write_sources(source, delay)
        subprocess.run(["bash", "-c", BUILD], cwd=source, check=True)
        os.renames(source / "build", tmp_path / "nightly" / night)
    return tmp_path


@needs_counting
@pages_with("sh", runnable=True)
def test_a_page_works_as_typed(page, checkout):
    python = [f"python -c {shlex.quote(source)}" for source in blocks(page, "python")]
    done = follow([*commands(page, runnable=True), *python], checkout)
    assert done.returncode == 0, done.stdout[-4000:]


@pytest.mark.parametrize("line", ["hipgauge doctor --no-such-flag", "hipgauge doctor   # exits 1"])
def test_a_command_that_does_not_do_as_written_is_noticed(line, checkout):
    assert follow([line, "true"], checkout).returncode == 1


@pytest.mark.parametrize("name", JOBS)
def test_a_job_starts_with_commands_that_are_run(name):
    assert BLOCK.search((DOCS / name).read_text()).groups()[:2] == (None, "sh")


def test_no_two_pages_write_to_one_place():
    """A reader may follow them all in one folder, and a run is never written over."""
    places = [set(re.findall(r" -o (\S+)", " ".join(commands(page, runnable=True)))) for page in PAGES]
    tops = [{place.partition("/$")[0] for place in own} for own in places]
    assert sum(map(len, tops)) == len(set().union(*tops))


def test_every_block_is_of_a_kind_that_is_checked():
    for page in PAGES:
        languages = {language for _, language, _ in BLOCK.findall(page.read_text())}
        assert languages <= {"sh", "python", "toml", "cpp", "text", ""}, page
        assert "python" not in languages or commands(page, runnable=True), page


@pages_with("sh")
def test_commands_parse_and_name_scripts_that_exist(page):
    for line in commands(page):
        for arguments in re.findall(r"(?:^|&& |-- )hipgauge ([^;&|#]*)", re.sub(r"\$\(.*?\)", "x", line)):
            _parse(shlex.split(arguments))
        for path in re.findall(r"(?<!\S)(?:scripts|examples)/\S+", line):
            assert (ROOT / path).exists(), line


@pages_with("toml")
def test_policies_load(page, tmp_path):
    for text in blocks(page, "toml"):
        (tmp_path / "policy.toml").write_text(text)
        policy = load_policy(tmp_path / "policy.toml")
        assert len((*policy.rules, *policy.budgets, *policy.waivers)) == text.count("[[")


@pages_with("cpp")
def test_benchmarks_compile(page):
    for source in blocks(page, "cpp"):
        prefixes = filter(None, os.environ.get("CMAKE_PREFIX_PATH", "").split(":"))
        includes = [ROOT / "bench", ROOT / "sim/include", *(Path(prefix, "include") for prefix in prefixes)]
        compiler = ["c++", "-std=c++20", "-fsyntax-only", *(f"-I{folder}" for folder in includes)]
        done = subprocess.run([*compiler, "-x", "c++", "-"], input=source, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
