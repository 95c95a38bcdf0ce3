"""What a run is set against, and the values of the two side by side."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median_low

from hipgauge import fingerprint
from hipgauge.errors import InputError
from hipgauge.fingerprint import Context
from hipgauge.judge.evidence import unlike
from hipgauge.judge.steady import unsteadiness
from hipgauge.metric import INSTRUCTIONS, TYPICAL_TIMES, Metric
from hipgauge.model import Run
from hipgauge.reasons import Cause, Reason
from hipgauge.summary.coverage import Coverage
from hipgauge.summary.summaries import Summaries, Summary
from hipgauge.trees import CallTree
from hipgauge.verdict import Details, Result


@dataclass(frozen=True, slots=True)
class Reference:
    """A baseline, or another run. Its runs are known by their index."""

    coverage: Coverage
    contexts: Sequence[Context]
    main_contexts: Sequence[Context]
    """Of the runs that set the level of most benchmarks."""
    level: Callable[[str, Metric], Mapping[int, Summary]]
    """The runs at a benchmark's current level."""
    unsteadiness: Callable[[str, Metric], float]
    trees: Mapping[str, CallTree]

    @classmethod
    def of(cls, run: Summaries) -> "Reference":
        def level(name: str, metric: Metric) -> dict[int, Summary]:
            return {0: summary} if (summary := run.of(name, metric)) else {}

        def own(name: str, metric: Metric) -> float:
            return unsteadiness(metric, [list(level(name, metric).values())])

        return cls(run.coverage, [run.run.context], [run.run.context], level, own, run.trees)


class Contrast:
    def __init__(self, reference: Reference, run: Summaries) -> None:
        self._old, self._new, self._context = reference, run, run.run.context
        self._unlike: dict[tuple[str, int], list[str]] = {}
        self._remarks: dict[Cause | Metric, Reason] = {}
        dispatching = (fingerprint.dispatch_differs(context, self._context) for context in reference.contexts)
        self._other_dispatch = {index for index, differs in enumerate(dispatching) if differs}

    @property
    def remarks(self) -> Iterable[Reason]:
        """On what was asked for so far."""
        return self._remarks.values()

    def is_steady(self, name: str, metric: Metric) -> bool:
        return metric.is_steady or bool((summary := self._new.of(name, metric)) and summary.counted)

    def values(self, name: str, metric: Metric) -> tuple[Metric, float, float] | None:
        """The old and the new value, of the metric or else of its fallback, from runs that are alike."""
        level, new = self._old.level(name, metric), self._new.of(name, metric)
        if not (level and new):
            return None
        if alike := [level[run] for run in self._alike(metric, level)]:
            return metric, _middle(alike), new.value
        if fields := [field for field in self._unlike[metric.name, max(level)] if field != "emulator"]:
            self._remarks[metric] = Reason.of(Cause.OTHER_CONDITIONS, metric=metric, fields=fields)
        if not metric.fallback:
            return None
        return self.values(name, Metric.named(metric.fallback)) or (
            metric,
            _middle(level.values()),
            new.value,
        )

    def other_dispatch(self, name: str) -> bool:
        if differs := bool(self._other_dispatch and self._other_dispatch & {*self._counted(name)}):
            self._remark(Cause.OTHER_DISPATCH, thread=self._context["dispatch"])
        return differs

    def is_older_than_counts(self, name: str) -> bool:
        """Whether only later releases than the run's have counted this benchmark for the reference."""
        own = fingerprint.executable_version(self._context)
        theirs = (fingerprint.executable_version(self._old.contexts[run]) for run in self._counted(name))
        return bool(own) and own < min(theirs, default=own)

    def details(self, name: str) -> Details:
        """A time that only the reference has stands for both sides, and any other value alone is new."""
        sides = (side.benchmarks.get(name) for side in (self._old.coverage, self._new.coverage))
        before, now = (measured.metrics if measured else frozenset() for measured in sides)
        counted = self._counted(name) if INSTRUCTIONS.name in now else {}
        runs, found = self._alike(INSTRUCTIONS, counted) or list(counted), {}
        for metric in map(Metric.named, sorted(before | now)):
            if not (metric.is_steady or metric.name in TYPICAL_TIMES):
                continue
            level = self._old.level(name, metric) if metric.name in before else {}
            new = self._new.of(name, metric) if metric.name in now else None
            if metric.counted and runs and (metric.is_part or (new and level.keys() & runs)):
                values = (
                    level[run].value if run in level else 0 for run in runs if run in level or metric.is_part
                )
                found[metric.name] = median_low(values), new.value if new else 0.0
            elif level and not metric.counted and (new or not metric.is_steady):
                found[metric.name] = (old := _middle(level.values())), new.value if new else old
            elif new and metric.is_steady and not (metric.judged or metric.counted):
                found[metric.name] = 0.0, new.value
        return found

    def with_trees(self, result: Result) -> Result:
        if not any(change.metric.counted and change.moved for change in result.changes):
            return result
        try:
            old, new = (trees.get(result.name) for trees in (self._old.trees, self._new.trees))
        except InputError as error:  # they only explain, so the verdict stands without them
            self._remark(Cause.UNREADABLE_TREES, detail=str(error))
            return result
        return replace(result, trees=(old, new)) if old and new else result

    def _counted(self, name: str) -> Mapping[int, Summary]:
        measured = self._old.coverage.benchmarks.get(name)
        return (
            self._old.level(name, INSTRUCTIONS) if measured and INSTRUCTIONS.name in measured.metrics else {}
        )

    def _alike(self, metric: Metric, runs: Collection[int]) -> list[int]:
        for run in runs:
            if (metric.name, run) not in self._unlike:
                self._unlike[metric.name, run] = unlike(metric, self._old.contexts[run], self._context)
        return [run for run in runs if not self._unlike[metric.name, run]]

    def _remark(self, cause: Cause, **facts: object) -> None:
        self._remarks[cause] = Reason(cause, facts)


def explained(results: Sequence[Result], old: Run | None, new: Run | None) -> list[Result]:
    """With the details and call trees of two runs, where a table of many runs had only the totals."""
    if not (old and new):
        return list(results)
    contrast = Contrast(Reference.of(Summaries(old)), Summaries(new))
    return [
        contrast.with_trees(replace(one, details={**contrast.details(one.name), **one.details}))
        for one in results
    ]


def _middle(summaries: Iterable[Summary]) -> float:
    return median_low(summary.value for summary in summaries)
