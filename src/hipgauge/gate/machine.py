"""How the machine of a run differs from the baseline's: its fingerprint, and its controls."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from hipgauge import fingerprint
from hipgauge.baseline.fitting import controls_of
from hipgauge.baseline.model import Baseline
from hipgauge.metric import Metric
from hipgauge.model import is_host_control
from hipgauge.stats.constants import UNSEEN_CONTROL_RATIO
from hipgauge.summary.controls import Distrust, distrust
from hipgauge.summary.summaries import Summaries


@dataclass(frozen=True, slots=True)
class ControlReading:
    """A control's figure in the run, and its figures in the baseline."""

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

    def is_judged(self, name: str) -> bool:
        return name not in self.readings and not is_host_control(name)


def inspect(figures: Summaries, baseline: Baseline, *, adjust: bool) -> Machine:
    run, contexts = figures.run, [source.context for source in baseline.main_sources]
    differences = _differences(contexts, run.context)
    new_gpu_software = all(fingerprint.gpu_software_differs(context, run.context) for context in contexts)
    readings = {
        name: reading
        for name in controls_of(baseline)
        if (is_host_control(name) or not new_gpu_software) and (reading := _reading(figures, baseline, name))
    }
    # A runtime variable can move a GPU control, which would then excuse what the variable did to the rest.
    new_variables = any(field.startswith("env.") for field in differences)
    adjusting = [r for r in readings.values() if adjust and (is_host_control(r.name) or not new_variables)]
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


def _reading(figures: Summaries, baseline: Baseline, name: str) -> ControlReading | None:
    entry = baseline.entries[name]
    figure = figures.of(name, Metric.named(entry.judged_metric))
    if figure is None or figures.run.worst(name).revision != entry.revision:
        return None
    return ControlReading(name, figure.value, [seen.value for seen in baseline.current(name).values()])
