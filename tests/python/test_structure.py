"""Rules for the source that import-linter cannot hold."""

import ast
import re
from collections import Counter

import pytest
from support import ROOT

from hipgauge import remarks

SOURCE = ROOT / "src" / "hipgauge"
JUDGES = (
    *SOURCE.glob("gate/*.py"),
    *SOURCE.glob("trend/*.py"),
    *SOURCE.glob("compare/*.py"),
    *SOURCE.glob("summary/*.py"),
    *SOURCE.glob("fleet/*.py"),
    *(SOURCE / "baseline" / f"{name}.py" for name in ("model", "learn", "run_summary", "fitting")),
    *(SOURCE / "policy" / f"{name}.py" for name in ("enforce", "limits", "rules")),
    *SOURCE.glob("stats/*.py"),
    SOURCE / "verdict.py",
    *(SOURCE / "workload" / f"{name}.py" for name in ("cost", "shifts", "calls")),
)


def sentences(node):
    """Three words in a row, outside docstrings and the functions that word an error."""
    if isinstance(node, ast.FunctionDef) and any(isinstance(part, ast.Raise) for part in ast.walk(node)):
        return
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if isinstance(node, ast.Constant) and re.search(r"\b[a-z]+ [a-z]+ [a-z]+\b", str(node.value)):
        yield node.value
    for child in ast.iter_child_nodes(node):
        yield from sentences(child)


def test_a_sentence_is_told_from_a_docstring_and_an_error():
    code = (
        'def f(n):\n "Says how many there are."\n return f"{n} rows are slow"\ndef g(): raise E("it is bad")'
    )
    assert list(sentences(ast.parse(code))) == [" rows are slow"]


@pytest.mark.parametrize("path", sorted(JUDGES), ids=lambda path: f"{path.parent.name}/{path.name}")
def test_judges_word_nothing(path):
    assert not list(sentences(ast.parse(path.read_text())))


def test_every_remark_is_used_and_given_its_fields():
    """A wrong field would otherwise show only when its rare message is due."""
    source = "".join(path.read_text() for path in SOURCE.rglob("*.py"))
    given = {name: [] for name in re.findall(r"\bremarks\.([A-Z_]+)", source)}
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            call = isinstance(node, ast.Call) and re.fullmatch(
                r"remarks\.(\w+)\.format", ast.unparse(node.func)
            )
            if call:
                given[call[1]].append({keyword.arg for keyword in node.keywords})
    assert given.keys() == set(filter(str.isupper, vars(remarks)))
    for name, calls in given.items():
        fields = set(re.findall(r"{(\w+)", str(getattr(remarks, name))))
        assert bool(calls) == bool(fields) and all(call == fields for call in calls), name


def test_no_class_name_is_used_twice():
    paths = (path for folder in ("src", "studies", "scripts") for path in (ROOT / folder).rglob("*.py"))
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_text())))
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert len(names) > 100
    assert not [name for name, count in names.items() if count > 1]
