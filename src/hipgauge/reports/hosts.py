"""A fleet's findings by host: the nodes to look at."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hipgauge import units
from hipgauge.errors import ExitCode
from hipgauge.fleet.hosts import Hosts
from hipgauge.fleet.nodes import Node, Problem
from hipgauge.read.run import natural_order
from hipgauge.reasons import Cause
from hipgauge.render.report import Cell, Report, Sample, Table
from hipgauge.reports.fleet import spelled
from hipgauge.reports.node import verdict_samples
from hipgauge.reports.samples import labels_of, timestamp_samples

_NO_FAULT_OF_THE_NODE = (
    Cause.FILTERED,
    Cause.ALONE,
    Cause.ONLY_WAIVED,
    Cause.NOTHING_CHANGED,
    Cause.FAR_FASTER,
)
_BRIEF = 50


def by_host(
    report: Report,
    nodes: Sequence[Node],
    odd: Mapping[Path, str],
    problems: Sequence[Problem],
    earlier: Sequence[Node] = (),
) -> Report:
    """`odd` has the signs of each odd GPU. `earlier` runs help to name hosts, and have no samples."""
    hosts, signs = Hosts([*earlier, *nodes]), defaultdict[Path, list[str]](list)
    for path, text in odd.items():
        signs[path].append(text)
    for problem in problems:
        if problem.reason.cause not in _NO_FAULT_OF_THE_NODE:
            signs[problem.path].append(spelled(problem)["kind"])
    paths = defaultdict[str, list[Path]](list)
    for path in signs:
        paths[hosts.of(path)].append(path)
    nameless = list(map(str, paths.pop("", ())))
    documents = [
        {"host": host, "paths": own, "signs": list(dict.fromkeys(s for path in own for s in signs[path]))}
        for host, own in sorted(paths.items(), key=lambda item: natural_order(item[0]))
    ]
    rows = [
        [Cell(str(one["host"])), Cell(str(len(one["paths"]))), Cell("; ".join(map(str, one["signs"])))]
        for one in documents
    ]
    unlisted = f"no host is known for {units.listed(nameless)}, so the nodes to look at are not all listed"
    return replace(
        report,
        blocks=[Table("Nodes to look at", ("Host", "GPUs", "Why"), rows, _BRIEF), *report.blocks],
        warnings=[*report.warnings, *([unlisted] if nameless else [])],
        data={**report.data, "hosts": documents},
        records=[
            {**record, "host": hosts.of(run)} if isinstance(run := record.get("path"), Path) else record
            for record in report.records
        ],
        samples=[*report.samples, *_samples(nodes, odd, problems, hosts)],
        hosts=list(map(hosts.listed, paths)),
    )


def _samples(
    nodes: Sequence[Node], odd: Mapping[Path, str], problems: Sequence[Problem], hosts: Hosts
) -> Iterator[Sample]:
    unsure = dict.fromkeys(problem.path for problem in problems)
    for node in nodes:
        labels = labels_of(node.context)
        code = ExitCode.CANNOT_VOUCH if node.path in unsure else ExitCode.PASS
        yield from verdict_samples(ExitCode.REGRESSION if node.path in odd else code, labels)
        yield from timestamp_samples(node.context.get("date", ""), labels)
    for path in sorted(unsure.keys() - {node.path for node in nodes}):
        yield from verdict_samples(ExitCode.CANNOT_VOUCH, {"host": hosts.of(path), "slot": path.name})
