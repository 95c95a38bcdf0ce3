"""A report as JUnit XML, for GitLab and Jenkins."""

from collections import Counter
from xml.etree import ElementTree

from hipgauge.errors import ExitCode
from hipgauge.model import family
from hipgauge.render.printable import printable
from hipgauge.render.report import Case, Outcome, Report

_TAGS = {Outcome.FAILED: "failure", Outcome.ERROR: "error", Outcome.SKIPPED: "skipped"}


def render(report: Report) -> str:
    cases = [*report.cases, *_overall(report)]
    counts = Counter(case.outcome for case in cases)
    totals = {
        "name": printable(report.title),
        "tests": str(len(cases)),
        "failures": str(counts[Outcome.FAILED]),
        "errors": str(counts[Outcome.ERROR]),
        "skipped": str(counts[Outcome.SKIPPED]),
    }
    root = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(root, "testsuite", totals)
    for case in cases:
        name, message = printable(case.name), printable(case.message)
        element = ElementTree.SubElement(suite, "testcase", classname=f"hipgauge.{family(name)}", name=name)
        if case.outcome in _TAGS:
            ElementTree.SubElement(element, _TAGS[case.outcome], message=message).text = message
        elif message:
            ElementTree.SubElement(element, "system-out").text = message
    ElementTree.SubElement(suite, "system-out").text = "\n".join(
        map(printable, [report.headline, *report.notices])
    )
    ElementTree.SubElement(suite, "system-err").text = "\n".join(map(printable, report.warnings))
    ElementTree.indent(root)
    body = ElementTree.tostring(root, encoding="us-ascii").decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _overall(report: Report) -> list[Case]:
    """A case for the verdict, where the others would look better than the exit code, or there are none."""
    outcome = {ExitCode.PASS: Outcome.PASSED, ExitCode.REGRESSION: Outcome.FAILED}.get(
        report.exit_code, Outcome.ERROR
    )
    told = any(outcome in (Outcome.PASSED, case.outcome) for case in report.cases)
    return [] if told else [Case("verdict", outcome, report.headline)]
