"""How a report on judged benchmarks opens: one verdict in one sentence, and then any further doubts."""

from collections.abc import Iterable, Sequence

from hipgauge import units
from hipgauge.errors import ExitCode
from hipgauge.render.report import Paragraph
from hipgauge.reports.sentences import sentence, sentences
from hipgauge.verdict import Conclusion, Result, Verdict


def headline(conclusion: Conclusion, results: Iterable[Result], where: str = "") -> str:
    """`where` may follow the count of benchmarks, as in ` in new against old`."""
    names: dict[Verdict, set[str]] = {verdict: set() for verdict in Verdict}
    for result in (one for one in results if not one.control and not one.never_measured):
        names[result.verdict].add(result.name)
    judged = len(set().union(*(some for verdict, some in names.items() if verdict is not Verdict.NEW)))
    count, new = units.count(judged, "benchmark"), len(names[Verdict.NEW])
    aside = f"; most are new, so {new} more are not judged" if new > judged else ""
    if conclusion.exit_code is ExitCode.REGRESSION:
        return f"REGRESSION: {len(names[Verdict.REGRESSED])} of {count} regressed{where}{aside}."
    if conclusion.exit_code is ExitCode.CANNOT_VOUCH:
        return f"INCOMPLETE: {sentence(conclusion.doubts[0])}."
    return f"PASS: no regression in {count}{where}{aside}."


def further_doubts(conclusion: Conclusion) -> list[Paragraph]:
    """Those that the headline does not give."""
    told = conclusion.exit_code is ExitCode.CANNOT_VOUCH
    return [Paragraph(f"Also, {doubt}.") for doubt in sentences(conclusion.doubts)[told:]]


def covered(results: Sequence[Result]) -> dict[str, int]:
    """How many benchmarks each kind of evidence speaks for. One can have both."""
    kinds = [result.covered_by for result in results if not result.control and not result.never_measured]
    by_work, by_time = (sum(pair[kind] for pair in kinds) for kind in (0, 1))
    return {"work": by_work, "time": by_time, "neither": sum(not any(pair) for pair in kinds)}
