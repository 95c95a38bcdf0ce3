"""How the machine of a run differs from the baseline's: its fingerprint, and its controls."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from hipgauge import fingerprint
from hipgauge.baseline.fitting import controls_of
from hipgauge.baseline.model import Baseline
from hipgauge.judge.controls import Distrust, adjusts, describes_machine, distrust
from hipgauge.metric import Metric
from hipgauge.stats.constants import UNSEEN_CONTROL_RATIO
from hipgauge.summary.summaries import Summaries


@dataclass(frozen=True, slots=True)
class ControlReading:
    """A control's time in the run, and its times in the baseline."""

    name: str
    value: float
    seen: Sequence[float]

    @property
    def change(self) -> float:
        return self.value / median(self.seen) - 1

    @property
    def unseen(self) -> bool:
        return (
            not min(self.seen) / UNSEEN_CONTROL_RATIO <= self.value <= max(self.seen) * UNSEEN_CONTROL_RATIO
        )


@dataclass(frozen=True, slots=True)
class Machine:
    differences: Mapping[str, tuple[str, str]]
    readings: Mapping[str, ControlReading]
    """The controls that describe the machine. GPU controls do so only under the baseline's software."""
    adjusting: Sequence[ControlReading]
    distrust: Distrust | None = None


def inspect(summaries: Summaries, baseline: Baseline, *, adjust: bool) -> Machine:
    run, contexts = summaries.run, [source.context for source in baseline.main_sources]
    differences = _differences(contexts, run.context)
    readings = {
        name: reading
        for name in controls_of(baseline)
        if describes_machine(name, contexts, run.context) and (reading := _reading(summaries, baseline, name))
    }
    adjusting = [r for r in readings.values() if adjust and adjusts(r.name, differences)]
    # Within the range that it has seen, the baseline has learned what a control means.
    moves = {reading.name: max(math.log(reading.value / max(reading.seen)), 0) for reading in adjusting}
    return Machine(differences, readings, adjusting, distrust(moves, contexts, run.context))


def _differences(
    contexts: Sequence[fingerprint.Context], new: fingerprint.Context
) -> dict[str, tuple[str, str]]:
    """The fields whose value none of the baseline's runs had."""
    each = [fingerprint.differences(context, new) for context in contexts]
    found = {}
    for field in sorted(set().union(*each)):
        # A run that did not record a field has no say on it. An absent variable is recorded: it was unset.
        voters = [
            d for d, old in zip(each, contexts, strict=True) if field in old or field.startswith("env.")
        ]
        if all(field in voter for voter in voters):
            found[field] = ", ".join(sorted({voter[field][0] for voter in voters})), voters[0][field][1]
    return found


def _reading(summaries: Summaries, baseline: Baseline, name: str) -> ControlReading | None:
    entry = baseline.entries[name]
    summary = summaries.of(name, Metric.named(entry.main_metric))
    if summary is None or summaries.run.worst(name).revision != entry.revision:
        return None
    return ControlReading(name, summary.value, [seen.value for seen in baseline.current(name).values()])
