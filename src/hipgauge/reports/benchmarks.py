"""A judged benchmark for programs to read, alike in every command: its JSON, CSV row and JUnit case."""

from collections.abc import Iterable, Sequence

from hipgauge.judge.decide import obstacle_of
from hipgauge.judge.options import Options
from hipgauge.metric import Metric, as_change
from hipgauge.render.report import Case, Outcome
from hipgauge.reports import why
from hipgauge.reports.sentences import note
from hipgauge.reports.tables import noise, shown_change
from hipgauge.verdict import Change, Result, Verdict

Document = dict[str, object]

_TIME_KEYS = (
    *("change", "metric", "old", "new", "reference", "value", "raw_change", "band", "pooled"),
    *("low", "high", "margin", "p_value", "threshold", "processes"),
)


def worst_first(results: Iterable[Result]) -> list[Result]:
    def distance(result: Result) -> float:
        moved = [abs(change.severity) for change in result.changes if change.moved]
        return max(moved or (change.severity for change in result.changes if change.main), default=0)

    return sorted(
        results, key=lambda result: (result.control, result.verdict.rank, -distance(result), result.name)
    )


def document(result: Result) -> Document:
    metrics = {change.metric.name: metric_document(change, result) for change in result.changes}
    return _flat(result) | work_document(result) | {"metrics": metrics}


def record(result: Result) -> Document:
    """The CSV row has each steady metric's verdict and values side by side."""
    columns = _flat(result)
    for change in (change for change in result.changes if not change.main):
        prefix, fields = (
            "work" if change is result.work else change.metric.name,
            metric_document(change, result),
        )
        columns |= {f"{prefix}_{key}": fields[key] for key in ("verdict", "change", "old", "new")}
    return columns


def _flat(result: Result) -> Document:
    time = dict.fromkeys(_TIME_KEYS) | {"pooled": False}
    if change := shown_change(result):
        low, high = change.interval or (None, None)
        time |= {
            "change": change.fraction,
            "metric": change.metric.name,
            **dict.fromkeys(("old", "reference"), change.old),
            **dict.fromkeys(("new", "value"), change.new),
            "raw_change": change.fraction if change.raw is None else as_change(change.raw),
            "band": _fraction(change.limit),
            "pooled": change.pooled,
            "low": _fraction(low),
            "high": _fraction(high),
            "margin": None if high is None else as_change(high - change.size),
            "p_value": change.p_value,
            "threshold": None if result.control else as_change(change.tolerance),
            "processes": change.samples,
        }
    return {
        "name": result.name,
        "verdict": result.verdict.value,
        **time,
        "control": result.control,
        "note": note(result),
    }


def metric_document(change: Change, result: Result) -> Document:
    """A metric that is judged as a multiple of the typical time gives that too."""
    found: Document = {
        "verdict": change.verdict.value,
        "old": change.old,
        "new": change.new,
        "change": change.fraction,
    }
    if change.metric.relative and (times := result.typical_times):
        found |= {"old": change.old * times[0], "new": change.new * times[1]}
        found |= {"old_ratio": change.old, "new_ratio": change.new}
    return found | ({"excused": True} if change.excused else {})


def work_document(result: Result) -> Document:
    if not (work := result.work):
        return {}
    counts = ((name, pair) for name, pair in result.details.items() if Metric.named(name).counted)
    moved = {name: pair for name, pair in counts if pair[0] != pair[1] and name != work.metric.name}
    said = "; ".join(why.reasons_for(result))
    fields = {"band": _fraction(work.limit), "metric": work.metric.name, "why": said, "counts": moved}
    return {"work": metric_document(work, result) | fields}


def _fraction(cost: float | None) -> float | None:
    return None if cost is None else as_change(cost)


def case(result: Result, options: Options | None = None, name: str = "") -> Case:
    if result.verdict is Verdict.REGRESSED:
        outcome = Outcome.FAILED
    elif obstacle_of(result, options or Options()):
        outcome = Outcome.ERROR
    else:
        outcome = Outcome.PASSED if result.verdict in (Verdict.OK, Verdict.IMPROVED) else Outcome.SKIPPED
    change = shown_change(result)
    time = f"{change.metric.name} {why.amount(change)} ({noise(change)})" if change and noise(change) else ""
    facts = (result.verdict, time, note(result), "; ".join(why.reasons_for(result)))
    return Case(name or result.name, outcome, ": ".join(filter(None, facts)))


def doubt_cases(doubts: Sequence[str]) -> list[Case]:
    return [Case("run/whole", Outcome.ERROR, "; ".join(doubts))] if doubts else []
