"""Benchmarks that moved together, as one finding each."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from statistics import median

from hipgauge import fingerprint, units
from hipgauge.fingerprint import Context
from hipgauge.render.report import CHANGE_TONES, Finding, FlameGraph, Paragraph, Tone
from hipgauge.reports import why
from hipgauge.reports.sentences import note
from hipgauge.reports.where import call_path, cause_document, flame_graph
from hipgauge.trees import TREE_COUNTS, WorkCause
from hipgauge.verdict import Change, Result, Verdict

_MOST_TOLD = {Verdict.REGRESSED: 8, Verdict.INCONCLUSIVE: 3, Verdict.IMPROVED: 3, Verdict.OK: 3}
_MOST_FLAME_GRAPHS = 60
_LONGEST_LINE = 120
_APART = 2.0
"""Related benchmarks are different findings if one moved this many times as far as the next."""


def leading_change(result: Result) -> Change | None:
    """The one that says most about its verdict. None if there is no news in it."""
    changes = sorted(result.changes, key=why.telling_first)
    news = {
        Verdict.REGRESSED: (one for one in changes if one.is_red),
        Verdict.IMPROVED: (one for one in reversed(changes) if one.verdict is Verdict.IMPROVED and one.main),
        Verdict.INCONCLUSIVE: filter(_is_suspect, changes),
    }.get(result.verdict, iter(()))
    if result.control or result.verdict is Verdict.WAIVED:
        return None
    return next(news, None) or next((one for one in changes if one.moved and one.metric.is_steady), None)


def _is_suspect(change: Change) -> bool:
    """A large change that is not proven must not look like no change."""
    low, high = change.interval or (0, 0)
    leans = (low > 0 or high < 0) and abs(change.size) > change.tolerance and change.main
    return change.verdict is Verdict.INCONCLUSIVE and (leans or bool(change.reason))


@dataclass(frozen=True)
class Group:
    members: Sequence[tuple[Result, Change]]
    """Each with its leading change, the largest first."""

    @property
    def results(self) -> list[Result]:
        return [result for result, _ in self.members]

    @property
    def typical(self) -> tuple[Result, Change]:
        return self.members[len(self.members) // 2]

    @property
    def verdict(self) -> Verdict:
        result, change = self.typical
        return Verdict.OK if change.excused else result.verdict

    @property
    def name(self) -> str:
        columns = zip(*(result.name.split("/") for result in self.results), strict=False)
        return "/".join(parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, columns))

    @property
    def weight(self) -> float:
        """Many benchmarks count for more than one that moved as far."""
        return abs(self.typical[1].size) * math.sqrt(len(self.members))

    @cached_property
    def cause(self) -> WorkCause | None:
        """Of the most telling count that moved."""
        moved = (change for change in sorted(self.typical[0].changes, key=why.telling_first) if change.moved)
        return next(filter(None, (why.cause(change.metric, self.results) for change in moved)), None)

    @cached_property
    def reasons(self) -> list[str]:
        return why.reasons_for(self.typical[0], self.results)


def groups(results: Iterable[Result]) -> list[Group]:
    """Benchmarks of one operation with one verdict and a like change. The worst come first."""
    related = defaultdict(list)
    for result in results:
        if change := leading_change(result):
            kind = result.verdict, change.metric, change.size > 0, *result.name.split("/")[:2]
            related[kind].append((result, change))
    found: list[Group] = []
    for members in related.values():
        parts: list[list[tuple[Result, Change]]] = []
        for member in sorted(members, key=lambda pair: (-abs(pair[1].size), pair[0].name)):
            if not parts or abs(parts[-1][-1][1].size) > _APART * abs(member[1].size):
                parts.append([])
            parts[-1].append(member)
        found += map(Group, parts)
    return sorted(found, key=lambda one: (one.verdict.rank, -one.weight, one.name))


def finding_blocks(found: Sequence[Group]) -> Iterator[Finding]:
    for verdict, most in _MOST_TOLD.items():
        some = [group for group in found if group.verdict is verdict]
        yield from map(_finding, some[:most])
        if rest := some[most:]:
            names = units.listed(list(dict.fromkeys(group.name for group in rest)), 6)
            also = "excused" if verdict is Verdict.OK else verdict
            yield Finding(f"Also {also}: {names}.", CHANGE_TONES.get(verdict, Tone.PLAIN))


def _finding(group: Group) -> Finding:
    result, change = group.typical
    noisy = (one for one in result.changes if not one.metric.is_steady and (one.moved or one is change))
    times = [why.phrase(one, result) for one in sorted(noisy, key=lambda one: one is not change)]
    title = why.title(change)
    if not change.metric.is_steady:
        facts = [*times, *group.reasons]
    elif change.moved:
        facts = [*group.reasons, *times, *why.unmoved_time(result)]
    else:
        facts = [why.phrase(change, result), *group.reasons]
    if not change.moved:
        title = f"Perhaps {title[0].lower()}{title[1:]}"
    if (remark := note(result)) and all(note(other) == remark for other in group.results):
        facts.append(remark)
    name = group.name + (f", {len(group.members)} benchmarks" if len(group.members) > 1 else "")
    joined = "; ".join(facts[1:])
    lines = [f"{line}." for line in (facts[1:] if len(joined) > _LONGEST_LINE else [joined]) if line]
    if group.cause and len(group.cause.path) > 2:
        count = group.cause.count.replace("_", " ")
        other = f" of the {'added' if group.cause.change > 0 else 'removed'} {count}"
        label = "Call path" if group.cause.count == change.metric.name else f"Call path{other}"
        lines.append(f"{label}: {call_path(group.cause)}")
    return Finding(f"{title} in {name}: {facts[0]}.", CHANGE_TONES.get(group.verdict, Tone.PLAIN), lines)


def finding_documents(found: Iterable[Group]) -> list[dict[str, object]]:
    documents = []
    for group in found:
        times = [result.main.fraction for result in group.results if result.main]
        document: dict[str, object] = {
            "name": group.name,
            "verdict": group.verdict,
            "metric": group.typical[1].metric.name,
            "change": median(times) if times else None,
            "why": "; ".join(group.reasons),
            "benchmarks": [result.name for result in group.results],
        }
        documents.append(document | ({"where": cause_document(group.cause)} if group.cause else {}))
    return documents


def flame_graphs(found: Iterable[Group]) -> list[FlameGraph]:
    """One for each benchmark whose counts changed, the worst first."""
    graphs: list[FlameGraph] = []
    for result in (result for group in found for result in group.results):
        counts = (c.metric.name for c in result.changes if c.moved and c.metric.name in TREE_COUNTS)
        if result.trees and (count := next(counts, None)) and len(graphs) < _MOST_FLAME_GRAPHS:
            graphs.append(flame_graph(result.name, *result.trees, count))
    return graphs


def other_machine_blocks(results: Iterable[Result], old: Sequence[Context], new: Context) -> list[Paragraph]:
    """Between machines, time cannot tell a slower GPU from slower software."""
    red = [
        change
        for result in results
        if result.verdict is Verdict.REGRESSED
        for change in result.changes
        if change.is_red
    ]
    gpus = list(map(fingerprint.gpu_identity, (new, *old)))
    is_another = all(gpus) and gpus[0] not in gpus[1:]
    by_time = red and all(change.metric.follows_host for change in red)
    if not (by_time and is_another) or all(fingerprint.differences(one, new) for one in old):
        return []
    return [
        Paragraph(
            "Only time is slower, on another GPU with the same recorded set-up, so the cause may be this "
            "machine. A run on one of the earlier machines will tell."
        )
    ]
