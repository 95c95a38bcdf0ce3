"""Every format but HTML. HIPGAUGE_UPDATE_GOLDEN=1 rewrites the expected files."""

import csv
import io
import json
import os
import re
import subprocess
from argparse import Namespace
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from reports import LONG, sample, saying
from support import FIXTURES

from hipgauge import units
from hipgauge.commands import Streams
from hipgauge.commands.output import emit
from hipgauge.errors import ExitCode, InputError
from hipgauge.render import FORMATS, layout, render
from hipgauge.render.markdown import escape
from hipgauge.render.report import Case, Cell, Outcome, Report, Table

seeded = settings(derandomize=True, deadline=None, database=None)


class Screen(io.StringIO):
    def isatty(self):
        return True


def emitted(report, out=None, **options):
    streams = Streams(out or io.StringIO(), io.StringIO())
    args = Namespace(**{"format": "text", "output": None, "all_rows": False} | options)
    assert emit(report, args, streams) == report.exit_code
    return streams


@pytest.mark.parametrize(
    ("format_name", "suffix"),
    [
        ("text", "txt"),
        ("json", "json"),
        ("markdown", "md"),
        ("csv", "csv"),
        ("junit", "xml"),
        ("prometheus", "prom"),
    ],
)
def test_golden(format_name, suffix):
    path, document = FIXTURES / "reports" / f"sample.{suffix}", render(sample(), format_name)
    if os.environ.get("HIPGAUGE_UPDATE_GOLDEN"):
        path.write_text(document, encoding="utf-8")
    assert document == path.read_text(encoding="utf-8")


@pytest.mark.parametrize("format_name", FORMATS)
def test_no_control_character_gets_through(format_name):
    streams = emitted(saying("a\x1b[2J\x07\r\0\x7f\x9b\u202e\ud800\uffffz"), format=format_name)
    assert (streams.out.getvalue() + streams.err.getvalue()).replace("\n", "").isprintable()


def test_warnings_go_to_standard_error_once():
    streams = emitted(replace(sample(), warnings=["hot", "hot"]))
    assert streams.err.getvalue() == "warning: hot\n" and "hot" not in streams.out.getvalue()


def test_a_report_sent_to_a_file_leaves_its_verdict_in_the_log(tmp_path):
    streams = emitted(sample(), format="junit", output=tmp_path / "new" / "report.xml")
    assert (tmp_path / "new" / "report.xml").read_text() == render(sample(), "junit")
    assert streams.out.getvalue() == "" and streams.err.getvalue().startswith("Regression")


@pytest.mark.parametrize("format_name", ["text", "markdown"])
def test_all_rows(format_name):
    assert "stream/destroy" not in emitted(sample(), format=format_name).out.getvalue()
    assert "stream/destroy" in emitted(sample(), format=format_name, all_rows=True).out.getvalue()


@pytest.mark.parametrize(
    ("stream", "variables", "coloured"),
    [
        (Screen, {}, True),
        (Screen, {"NO_COLOR": "1"}, False),
        (Screen, {"TERM": "dumb"}, False),
        (io.StringIO, {}, False),
    ],
)
def test_colour(monkeypatch, stream, variables, coloured):
    for name, value in ({"NO_COLOR": "", "TERM": "xterm"} | variables).items():
        monkeypatch.setenv(name, value)
    shown = emitted(sample(), stream()).out.getvalue()
    assert ("\x1b[31m+31%\x1b[0m" in shown) is coloured
    assert re.sub(r"\x1b\[[\d;]+m", "", shown) == emitted(sample()).out.getvalue()


def test_an_ascii_locale_gets_ascii_text_and_utf_8_documents():
    def written(**options):
        stream = io.TextIOWrapper(io.BytesIO(), "ascii")
        emitted(sample(), stream, **options)
        return stream.buffer.getvalue()

    assert b"15.4 us" in written()
    assert "15.4 µs".encode() in written(format="markdown")


@seeded
@given(st.data(), st.integers(1, 9))
def test_any_table_fits_80_columns_and_loses_nothing(data, columns):
    texts = st.lists(st.sampled_from(["x", "1", " ", "/", "図", "x" * 15]), max_size=25).map("".join)
    rows = data.draw(st.lists(st.lists(texts, min_size=columns, max_size=columns), min_size=1, max_size=3))
    table = Table("", ["h"] * columns, [[Cell(text) for text in row] for row in rows])
    shown = render(Report("", "h", [table]), "text")
    assert max(len(line) + line.count("図") for line in shown.splitlines()) <= 80
    assert all("".join(text.split()) in "".join(shown.split()) for row in rows for text in row)


def test_a_name_that_fits_a_line_stays_in_one_piece():
    name = LONG[:78]
    table = Table("", ("benchmark", "a", "b"), [(Cell(name), Cell("+10%"), Cell("regressed"))])
    assert name in render(Report("", "h", [table]), "text").splitlines()


@pytest.mark.parametrize("word", [f"^({LONG}|{LONG})$", "it's $HOME; `id` " * 12, "", "x" * 200])
def test_a_wrapped_command_means_the_same_to_a_shell(word):
    lines = layout.command(["printf", "[%s]", "--filter", word, "last"], 80)
    assert max(map(len, lines)) <= 80
    assert subprocess.check_output(["sh", "-c", "\n".join(lines)], text=True) == f"[--filter][{word}][last]"


def test_json_has_each_warning_once_and_those_that_only_it_tells():
    report = Report("", "", warnings=["b", "c", "c"], notices=["b"], data={"warnings": ["a", "c"]})
    assert json.loads(render(report, "json"))["warnings"] == ["a", "c", "b"]


def test_json_is_strict():
    data = {"a": (np.float32("inf"), np.int64(3), np.bool_(True)), "b": np.array([np.nan, 0.5])}
    document = json.loads(render(Report("", "", data=data), "json"), parse_constant=pytest.fail)
    assert document == {"a": [None, 3, True], "b": [None, 0.5], "warnings": []}


@settings(seeded, max_examples=300)
@given(st.lists(st.sampled_from([*"a1 _*`|\\<>&[]()!#~-+=.:@/", "<b>", "&amp;", "```"]), max_size=10))
def test_markdown_shows_any_text_as_itself(parts):
    text = f"{''.join(parts).strip()}z"
    tokens = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(render(saying(text), "markdown"))
    )
    spans = [token.children for token in tokens if token.type == "inline"]
    assert ["".join(c.content for c in span) for span in spans] == [text] * 11 + ["Warnings", f"{text}s"]
    kinds = [child.type for span in spans for child in span if child.type not in ("text", "code_inline")]
    assert kinds == ["strong_open", "strong_close"]


def test_markdown_folds_away_all_but_the_verdict_the_findings_and_what_comes_before_the_details():
    seen, folded = (
        MarkdownIt("commonmark").enable("table").render(render(sample(), "markdown")).split("<details>")
    )
    assert all(
        text in seen for text in ("Regression:", "made up", "all in getenv", "a.cpp:6", "hipgauge run")
    )
    assert folded.startswith("<summary>Details, with 1 warning</summary>") and folded.endswith("</details>\n")
    assert "<table>" in folded and "<table>" not in seen and "91 °C" in folded


@pytest.mark.parametrize("word", ["@everyone", "#12", "https://example.com/a", "www.example.com", ":tada:"])
def test_markdown_pings_and_links_nothing(word):
    assert escape(f"see {word} now") == f"see `{word}` now"
    assert escape(f"see {word}.") == f"see `{word}`."


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "a;=1"])
def test_csv_holds_no_formula(text):
    document = render(saying(text), "csv")
    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(document), delimiter=delimiter) for cell in row]
        assert cells and not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.parametrize("cases", [[], [Case("a", Outcome.PASSED)], [Case("a", Outcome.SKIPPED)]])
@pytest.mark.parametrize("code", ExitCode)
def test_junit_is_green_exactly_when_the_exit_code_is_0(code, cases):
    root = ElementTree.fromstring(render(Report("t", "why", cases=cases, exit_code=code), "junit"))
    red = root.findall(".//failure") + root.findall(".//error")
    assert [element.get("message") for element in red] == (["why"] if code else [])
    assert int(root.get("failures")) + int(root.get("errors")) == len(red)
    assert int(root.get("tests")) == len(root.findall(".//testcase")) > 0


def test_junit_keeps_markup_as_text():
    text = '</failure>]]><a b="&">µ'
    case = ElementTree.fromstring(render(saying(text), "junit")).find(".//testcase")
    assert (case.get("name"), case.find("failure").text) == (text, text)


@pytest.mark.parametrize(
    ("nanoseconds", "text"), [(1.8, "1.8 ns"), (990, "990 ns"), (999.7, "1 µs"), (2.345e9, "2.35 s")]
)
def test_durations(nanoseconds, text):
    assert units.duration(nanoseconds) == text


def test_prometheus_escapes_labels_and_repeats_no_series():
    lines = render(saying('a"} 1\n\\'), "prometheus").splitlines()
    assert lines[-2:] == [r'hipgauge_a{b="a\"} 1 \\"} 1', r'hipgauge_a{b="a\"} 1 \\",duplicate="2"} 1']


@pytest.mark.parametrize(
    ("code", "data", "verdict"),
    [(0, {}, "pass"), (3, {"verdict": "pass"}, "incomplete"), (0, {"verdict": "regression"}, "regression")],
)
def test_prometheus_always_has_one_verdict(code, data, verdict):
    document = render(Report("", "", data=data, exit_code=ExitCode(code)), "prometheus")
    assert re.findall(r'verdict="(\w+)"} 1', document) == [verdict]


@pytest.mark.parametrize(
    ("hosts", "expected"),
    [
        ("", ""),
        ("n04 n03 n04", "n[03-04]\n"),
        ("n10 n9 n8 n12 login n", "login,n,n[8-10,12]\n"),
        ("n1 n02 n099 n100", "n[1,02,099-100]\n"),
        ("r1n1 r2n1 r2n2 a1.site", "a1.site,r1n1,r2n[1-2]\n"),
    ],
)
def test_a_host_list_is_as_slurm_writes_it(hosts, expected):
    assert render(Report("", "", hosts=hosts.split()), "hostlist") == expected


@pytest.mark.parametrize("host", ["n[1-9]", "a,b", "a b", "$(id)", "-x", "ALL", ""])
def test_a_host_list_holds_nothing_but_names(host):
    with pytest.raises(InputError, match="node's name"):
        render(Report("", "", hosts=[host]), "hostlist")
