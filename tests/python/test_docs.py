"""The manual, against the product."""

import re
import runpy

import pytest
from executable import catalogue
from support import ROOT, sim_bench

from hipgauge.baseline import load_baseline

CATALOGUE = (ROOT / "docs" / "catalogue.md").read_text()
PAGES = sorted([ROOT / "README.md", ROOT / "baselines" / "README.md", *(ROOT / "docs").glob("*.md")])


def section(title):
    return CATALOGUE.partition(f"\n## {title}")[2].partition("\n## ")[0]


def test_the_catalogue_is_in_step_with_the_executable():
    script = runpy.run_path(ROOT / "scripts" / "catalogue_table.py")
    written = CATALOGUE.partition(script["MARK"])[2]
    assert written == script["tables"](sim_bench()), "run scripts/catalogue_table.py"


def test_the_benchmarks_that_stand_for_reports_and_old_tests_are_in_the_default_suite():
    reported = re.findall(r"`(\w+/\S+)`", section("Reported slowdowns"))
    variants = re.findall(r"^\| `Unit_\w+` \| `(\S+)`", section("The hip-tests"), re.MULTILINE)
    cold = [
        f"stream/cold_create/{v}/streams:{total}" for v in variants for total in ("first", "next", "reused")
    ]
    assert (len(reported), len(variants)) == (33, 7)
    assert {*reported, *cold} <= {entry["name"] for entry in catalogue()}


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
