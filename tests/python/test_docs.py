"""What the manual states, against the product. test_docs_commands.py runs its examples."""

import re
import subprocess

import pytest
from executable import catalogue, start
from support import ROOT, hipgauge

from hipgauge.baseline import load_baseline
from hipgauge.baseline import model as baseline
from hipgauge.cli import _parse
from hipgauge.commands import COMMANDS, run
from hipgauge.fleet import sign_off
from hipgauge.history.database import SCHEMA_VERSION
from hipgauge.judge.options import BETWEEN_MACHINES, ON_ONE_MACHINE
from hipgauge.measure import bench
from hipgauge.measure.lockstep import MOST_ALIVE
from hipgauge.metric import DECLARED, WORK_TOLERANCE
from hipgauge.policy import Policy, load
from hipgauge.read import limits
from hipgauge.render import FORMATS
from hipgauge.stats import constants
from hipgauge.summary.vitals import VITALS
from hipgauge.verdict import GROSS_SLOWDOWN

PAGES = sorted([*ROOT.glob("*.md"), ROOT / "baselines" / "README.md", *(ROOT / "docs").glob("*.md")])


WORDS = {3: "three", 5: "five", 6: "six", 8: "eight", 60: "a minute"}
WORDS |= {0.1: "a tenth", 0.25: "a quarter", 2 / 3: "two thirds"}


def text(name):
    return " ".join((ROOT / "docs" / f"{name}.md").read_text().split())


def help_text(command):
    return " ".join(hipgauge(*command.split(), "--help").out.split())


def least_growth(metric):
    return DECLARED[metric].tolerance * DECLARED[metric].offset


def health_tolerance(part):
    return next(f"{found.tolerance:.0%}" for name, found in VITALS.items() if part in name)


@pytest.mark.parametrize(
    ("page", "statement"),
    [
        ("policy", f"`format` | {load.FORMAT} |"),
        ("policy", f"`false_alarm_rate` | {Policy().false_alarm_rate:.0%} |"),
        ("policy", f"`blind_share` | {Policy().blind_share:.0%} |"),
        ("policy", f"`work_tolerance` | {WORK_TOLERANCE:.0%} |"),
        ("policy", f"{BETWEEN_MACHINES:.0%} for `check` and `fleet`"),
        ("policy", f"{ON_ONE_MACHINE:.0%} for `diff`, `ab` and `trend`"),
        ("method", f"less than {constants.LARGEST_FLICKER:.0%} and its time"),
        ("evidence", f"as a multiple of `p50` | +{DECLARED['mean'].tolerance:.0%} |"),
        ("evidence", f"must grow by {DECLARED['retained_bytes'].tolerance:.0%}"),
        ("evidence", f"`retained_bytes` | {least_growth('retained_bytes'):g} bytes a call"),
        ("evidence", f"`retained_device_bytes` | {least_growth('retained_device_bytes'):g} bytes a call"),
        ("evidence", f"One in {1 / least_growth('retained_handles'):g} calls"),
        ("policy", f"rule out +{GROSS_SLOWDOWN:.0%}"),
        ("measurements", f"false-alarm rate of {Policy().false_alarm_rate:.0%}"),
        ("commands", f"in {run._PROCESSES} fresh processes"),
        ("commands", f"hangs for {WORDS[bench._PATIENCE]},"),
        ("comparing", f"a {constants.CONFIDENCE:.0%} interval"),
        ("tracking", f"Drift needs {constants.MIN_RAMP + 1} runs"),
        ("tracking", f"absent for more than {constants.RETIRED_AFTER} runs"),
        ("method", f"trimmed by {constants.TRIMMED_SHARE:.0%} from {constants.FEWEST_TO_TRIM} pairs on"),
        ("fleets", f"{health_tolerance('h2d')} for the link or the GPU"),
        ("fleets", f"{health_tolerance('device_gap')} for the link or the GPU"),
        (
            "fleets",
            f"{health_tolerance('round_trip')} for the host, or {health_tolerance('host_memcpy')} for",
        ),
        ("formats", f"at version {baseline.FORMAT}, and histories at {SCHEMA_VERSION}"),
        ("formats", f"up to {baseline.MAX_RUNS} `runs`"),
        ("gating", f"Learn from {WORDS[baseline.SETTLED_RUNS]} or more runs"),
        ("gating", f"Time cannot rule out +{GROSS_SLOWDOWN:.0%}"),
        ("tracking", f"must hold for {WORDS[constants.MIN_RUNS]} runs"),
        ("tracking", f"fewer than {WORDS[2 * constants.MIN_RUNS]} runs"),
        ("measuring", f"more than {WORDS[MOST_ALIVE]} set-ups"),
        ("method", f"the rest may move by {WORDS[constants.ALLOCATOR_NOISE]}"),
        ("method", f"reaches {WORDS[constants.CONFIRMING_SHARE]} of its limit"),
        ("fleets", f"a limit grows, up to {constants.WIDEST_FITNESS_LIMIT:.0%}"),
        ("fleets", f"up to {WORDS[sign_off._SICK_SHARE]} of them"),
        ("formats", f"{limits.MAX_BYTES >> 20} MiB, {limits.MAX_BENCHMARKS:,} benchmarks"),
    ],
)
def test_a_stated_default_is_the_codes(page, statement):
    assert statement in text(page)


def test_the_method_states_the_executables_defaults():
    stated = dict(re.findall(r"--([\w-]+)=.*\(default: ([\d.]+)s?\)", start("--help").stdout))
    assert f"takes {stated['benchmark_repetitions']} repetitions" in text("measuring")
    assert f"samples for {float(stated['benchmark_min_time']) * 1000:g} ms" in text("measuring")
    assert f"over {int(stated['max-steps']):,} steps" in text("measuring")


@pytest.mark.parametrize(
    ("source", "constant", "page", "statement"),
    [
        ("bench/harness/timing", "samples_for_p99", "measuring", "needs {} unbatched samples"),
        ("bench/harness/work", "most_counts", "measuring", "up to {} counts"),
        ("sim", "exit_code_for_leaks", "architecture", "gives exit code {}"),
    ],
)
def test_a_stated_constant_is_the_executables(source, constant, page, statement):
    code = "".join(path.read_text() for path in (ROOT / source).glob("*.?pp"))
    assert statement.format(re.search(rf"\b{constant} = (\d+);", code)[1]) in text(page)


@pytest.mark.parametrize(
    ("source", "pattern", "page", "statement"),
    [
        ("CMakeLists.txt", r"cmake_minimum_required\(VERSION ([\d.]+)", "building", "CMake {},"),
        ("cmake/dependencies.cmake", r"dependency\(benchmark (\S+)", "building", "Google Benchmark {} "),
        ("cmake/dependencies.cmake", r"dependency\(fmt (\S+)", "building", "fmt {},"),
        ("scripts/toolchain.sh", r"cuda-version=(\S+)", "building", "and CUDA {} into"),
        ("pyproject.toml", r'requires-python = ">=([\d.]+)', "../README", "Python {} or later"),
    ],
)
def test_a_stated_version_is_the_one_required(source, pattern, page, statement):
    assert statement.format(re.search(pattern, (ROOT / source).read_text())[1]) in text(page)


def test_the_readme_gives_the_size_of_the_default_suite():
    stated = int(re.search(r"About (\d+) benchmarks", text("../README"))[1])
    assert stated == pytest.approx(len(catalogue()), rel=0.1)


def test_every_key_that_the_formats_name_is_in_the_code():
    files = [*(ROOT / "src").rglob("*.py"), *(ROOT / "bench").rglob("*.?pp")]
    words = set(re.findall(r"\w+", " ".join(path.read_text() for path in files)))
    named = set(re.findall(r"`([a-z_]+)`", text("formats")))
    assert len(named) > 50
    assert named - words == set()


def test_help_states_the_defaults_that_apply():
    for command in ("ab", "bisect"):
        args = _parse([command, "-o", "out", "--builds", "old", "new"])
        for default in (f"{args.time / 60:g}m", f"{args.precision:.0%}", f"{args.timeout:g} s"):
            assert f"(default: {default})" in help_text(command)
    tolerances = dict.fromkeys(("check", "fleet"), BETWEEN_MACHINES) | dict.fromkeys(
        ("diff", "trend"), ON_ONE_MACHINE
    )
    for command, tolerance in tolerances.items():
        stated = re.search(r"--tolerance \S+ the .*?else (\d+%)", help_text(command))
        assert stated[1] == f"{tolerance:.0%}"


def test_every_flag_that_the_manual_names_exists():
    actions = [f"history {action}" for action in ("add", "list", "export", "exclude", "accept")]
    offered = " ".join([*map(help_text, [*COMMANDS, *actions]), start("--help").stdout])
    flag = re.compile(r"(?<![\w-])--[a-z][\w-]*")
    for page in PAGES:
        spans = re.findall(r"`([^`]+)`", re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL))
        ours = [span for span in spans if span.startswith(("--", "hipgauge", *COMMANDS))]
        assert set(flag.findall(" ".join(ours))) - {"--daemon"} <= set(flag.findall(offered)), page


def test_every_judged_metric_is_explained():
    assert [
        name for name, one in DECLARED.items() if one.judged and f"`{name}`" not in text("evidence")
    ] == []


def test_every_report_format_is_named():
    assert all(re.search(rf"[` ]{name}[` ]", text("commands") + text("fleets")) for name in FORMATS)


def test_the_catalogue_names_every_family():
    first_section = (ROOT / "docs" / "catalogue.md").read_text().partition("\n## ")[0]
    rows = re.findall(r"^\| (`.*?) \|", first_section, re.MULTILINE)
    families = {entry["name"].partition("/")[0] for entry in catalogue("--suite=full", "--managed")}
    assert set(re.findall(r"\w+", " ".join(rows))) == families


def test_the_benchmarks_that_stand_for_reports_and_old_tests_are_in_the_default_suite():
    default = {entry["name"] for entry in catalogue()}
    named = re.findall(r"`(\w+/\S+)`", text("catalogue"))
    assert len(named) >= 29
    assert set(named) <= default
    assert sum(name.startswith("stream/cold_create/") for name in default) == 3 * 3


@pytest.mark.parametrize("path", sorted((ROOT / "baselines").glob("*/*.json")), ids=lambda path: path.stem)
def test_a_committed_baseline_opens_and_names_only_benchmarks_that_exist(path):
    names = set(load_baseline(path).benchmarks)
    assert len(names) >= 200
    assert names <= {entry["name"] for entry in catalogue("--suite=full", "--managed")}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}


def test_the_pages_that_code_and_examples_name_exist():
    search = ["grep", "-rIohE", r"\bdocs/[a-z-]+\.md", "src", "bench", "sim", "cmake", "scripts", "examples"]
    named = subprocess.run(search, cwd=ROOT, capture_output=True, text=True, check=True).stdout.split()
    assert [path for path in named if not (ROOT / path).exists()] == []
