"""A report's samples, in the text format that node_exporter's textfile collector reads."""

from collections import Counter
from collections.abc import Iterator, Mapping

from hipgauge.render.printable import printable
from hipgauge.render.report import Report, Sample
from hipgauge.verdict import VERDICT_WORDS

_NOT_FINITE = {"nan": "NaN", "inf": "+Inf", "-inf": "-Inf"}


def render(report: Report) -> str:
    families: dict[str, list[str]] = {}
    seen = Counter[str]()
    for sample in (*_verdict(report), *report.samples):
        name, labels = f"hipgauge_{sample.name}", {**report.labels, **sample.labels}
        # A repeated series is rejected, and names may differ only in what cannot be printed.
        seen[series := _series(name, labels)] += 1
        if seen[series] > 1:
            series = _series(name, labels | {"duplicate": str(seen[series])})
        lines = families.setdefault(name, [f"# HELP {name} {_escape(sample.help)}", f"# TYPE {name} gauge"])
        value = repr(float(sample.value))
        lines.append(f"{series} {_NOT_FINITE.get(value, value.removesuffix('.0'))}")
    return "".join(f"{line}\n" for lines in families.values() for line in lines)


def _verdict(report: Report) -> Iterator[Sample]:
    # `trend` has a verdict even where it exits 0.
    told = VERDICT_WORDS.get(report.exit_code, "incomplete")
    if told == "pass" and report.data.get("verdict") in VERDICT_WORDS.values():
        told = str(report.data["verdict"])
    for word in VERDICT_WORDS.values():
        yield Sample("verdict", "1 for the verdict, and 0 for the others.", {"verdict": word}, word == told)


def _series(name: str, labels: Mapping[str, str]) -> str:
    quoted = {key: _escape(value).replace('"', r"\"") for key, value in sorted(labels.items()) if value}
    return name + (
        "{" + ",".join(f'{key}="{value}"' for key, value in quoted.items()) + "}" if quoted else ""
    )


def _escape(text: str) -> str:
    return printable(text).replace("\\", "\\\\")
