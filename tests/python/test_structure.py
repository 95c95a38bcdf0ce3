"""Rules for the source that import-linter cannot hold."""

import ast
import re
from collections import Counter

import pytest
from support import ROOT

from hipgauge.reasons import Cause
from hipgauge.reports.sentences import _PHRASES

SOURCE = ROOT / "src" / "hipgauge"
JUDGES = (
    *(
        path
        for folder in ("judge", "gate", "trend", "fleet", "stats")
        for path in SOURCE.glob(f"{folder}/*.py")
    ),
    *(SOURCE / "compare" / f"{name}.py" for name in ("bisection", "comparison", "estimators", "learned")),
    *(SOURCE / "workload" / f"{name}.py" for name in ("cost", "shifts", "calls")),
    SOURCE / "verdict.py",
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


def test_every_cause_has_its_words_and_is_used():
    source = "".join(
        path.read_text() for path in SOURCE.rglob("*.py") if path.name not in ("reasons.py", "sentences.py")
    )
    assert set(_PHRASES) == set(Cause) == {Cause[name] for name in re.findall(r"\bCause\.([A-Z_]+)", source)}


def test_reports_decide_nothing():
    """They may ask what stands in a benchmark's way, and put several conclusions together."""
    source = "".join(path.read_text() for path in SOURCE.glob("reports/*.py"))
    assert not re.findall(r"\b(?:decide|conclude|Result|Conclusion|Change)\(", source)


def test_no_class_name_is_used_twice():
    paths = (path for folder in ("src", "studies", "scripts") for path in (ROOT / folder).rglob("*.py"))
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_text())))
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert len(names) > 100
    assert not [name for name, count in names.items() if count > 1]
