"""The reports on a node's GPUs as one. It has the worst of their verdicts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import cast

from hipgauge import units
from hipgauge.errors import ExitCode
from hipgauge.fingerprint import Context
from hipgauge.render.report import Block, Command, Details, Finding, Paragraph, Report, Sample
from hipgauge.reports.benchmarks import doubt_cases
from hipgauge.reports.samples import labels_of
from hipgauge.verdict import VERDICT_WORDS

_WORST_FIRST = (ExitCode.REGRESSION, ExitCode.CANNOT_VOUCH, ExitCode.PASS)
_CONCLUSIONS = {code: VERDICT_WORDS[code] for code in _WORST_FIRST}


def place_of(context: Context) -> dict[str, str]:
    """The columns that say where and when a CSV row was measured."""
    labels = labels_of(context)
    return {"host": labels["host"], "gpu": labels["gpu"], "date": context.get("date", "")}


def with_place(report: Report, context: Context) -> Report:
    return replace(report, records=[{**record, **place_of(context)} for record in report.records])


def lost_report(cause: str) -> Report:
    """For a GPU that has no run."""
    return Report(
        "",
        f"INCOMPLETE: {cause}.",
        data={"verdict": "incomplete", "doubts": [cause]},
        cases=doubt_cases([cause]),
        exit_code=ExitCode.CANNOT_VOUCH,
    )


def node_report(name: str, gpus: Mapping[str, Report]) -> Report:
    ranked = dict(sorted(gpus.items(), key=lambda item: _WORST_FIRST.index(item[1].exit_code)))
    worst = next(iter(ranked.values())).exit_code
    hosts = {report.labels["host"] for report in gpus.values() if "host" in report.labels}
    leads, details = zip(*(_blocks(gpu, report) for gpu, report in ranked.items()), strict=True)
    return Report(
        title=f"hipgauge: {name}",
        headline=_headline(ranked),
        blocks=[
            *(block for own in leads for block in own),
            Details(),
            *(block for own in details for block in own),
        ],
        warnings=list(_warnings(gpus)),
        notices=list(dict.fromkeys(notice for report in gpus.values() for notice in report.notices)),
        data={
            "verdict": _CONCLUSIONS[worst],
            "doubts": [f"{gpu}: {doubt}" for gpu, one in gpus.items() for doubt in _listed(one, "doubts")],
            "benchmarks": [
                {**cast(Mapping[str, object], row), "gpu": gpu}
                for gpu, report in gpus.items()
                for row in _listed(report, "benchmarks")
            ],
            "gpus": [
                {"gpu": gpu, "verdict": _CONCLUSIONS[report.exit_code]}
                | {key: value for key, value in report.data.items() if key != "benchmarks"}
                for gpu, report in gpus.items()
            ],
            "warnings": [f"{gpu}: {text}" for gpu, one in gpus.items() for text in _listed(one, "warnings")],
        },
        records=[record for report in gpus.values() for record in report.records],
        cases=[replace(c, name=f"{c.name} on {gpu}") for gpu, report in gpus.items() for c in report.cases],
        exit_code=worst,
        origins=list(dict.fromkeys(origin for report in gpus.values() for origin in report.origins)),
        samples=[sample for gpu, report in gpus.items() for sample in _samples(gpu, report)],
        labels={"host": hosts.pop()} if len(hosts) == 1 else {},
    )


def _listed(report: Report, key: str) -> Sequence[object]:
    return cast(Sequence[object], report.data.get(key, ()))


def _headline(ranked: Mapping[str, Report]) -> str:
    """The worst GPU's own, after which GPUs share its verdict."""
    gpu, worst = next(iter(ranked.items()))
    word, colon, rest = worst.headline.partition(": ")
    lead, rest = (word + colon, rest) if colon and word.isupper() else ("", worst.headline)
    alike = [name for name, report in ranked.items() if report.exit_code is worst.exit_code]
    every = units.count(len(ranked), "GPU")
    if worst.exit_code is ExitCode.PASS:
        same = all(report.headline == worst.headline for report in ranked.values())
        return f"{lead}{every}{'' if same else f', such as {gpu}'}: {rest}"
    others = f" Also {', '.join(alike[1:])}." if alike[1:] else ""
    unsure = [
        name for name, one in ranked.items() if one.exit_code is not ExitCode.PASS and name not in alike
    ]
    others += f" No verdict on {', '.join(unsure)}." if unsure else ""
    return f"{lead}{len(alike)} of {every}. {gpu}: {rest}{others}"


def _blocks(gpu: str, report: Report) -> tuple[list[Block], list[Block]]:
    """What leads the GPU's report, and its details."""
    lead: list[Block] = [Paragraph(f"{gpu}: {report.headline}")]
    details: list[Block] = []
    part = lead
    for block in report.blocks:
        if isinstance(block, Details):
            part = details
        elif isinstance(block, Paragraph | Finding | Command):
            part.append(block)
        else:
            part.append(replace(block, title=f"{gpu}: {block.title}"))
    return lead, details


def _warnings(gpus: Mapping[str, Report]) -> Iterator[str]:
    """One that all the GPUs have is said once."""
    for warning in dict.fromkeys(warning for report in gpus.values() for warning in report.warnings):
        having = [gpu for gpu, report in gpus.items() if warning in report.warnings]
        yield warning if len(having) == len(gpus) else f"{', '.join(having)}: {warning}"


def _samples(gpu: str, report: Report) -> Iterator[Sample]:
    own = {**report.labels, "slot": gpu}
    yield from verdict_samples(report.exit_code, own)
    yield from (replace(sample, labels={**own, **sample.labels}) for sample in report.samples)


def verdict_samples(told: ExitCode, labels: Mapping[str, str]) -> Iterator[Sample]:
    about = "1 for the verdict on one GPU, and 0 for the others."
    for code, word in _CONCLUSIONS.items():
        yield Sample("gpu_verdict", about, {**labels, "verdict": word}, code is told)
