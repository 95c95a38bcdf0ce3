"""Whether a run is complete, and measured as its reference was. Every command asks here."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import combinations

from hipgauge import units
from hipgauge.model import Process, Run, Status
from hipgauge.stats.constants import FEWEST_PAIRS


def shortfalls(run: Run) -> list[str]:
    """Why none of the run can be trusted, or learned from."""
    found = [*_hollow(run), *_copies(run), *_mixed_revisions(run)]
    return [*run.shortfalls, *(f"{run.path}: {cause}" for cause in found)]


def failures(run: Run) -> list[str]:
    """The failed benchmarks, in a sentence, for a command that gives those no result of their own."""
    if not (failed := run.failed):
        return []
    some, message = units.count(len(failed), "benchmark"), run.worst(failed[0]).message
    return [f"{run.path}: {some} failed, such as {failed[0]}: {message}"]


def faults(run: Run) -> list[str]:
    return [*shortfalls(run), *failures(run)]


def settings_of(run: Run) -> dict[str, str]:
    """The run settings that followed each benchmark's name, for those that had any."""
    return {name: text for process in run.processes for name, text in process.settings.items()}


def changed_settings(old: Mapping[str, str], run: Run) -> list[str]:
    """A warning, if some benchmarks that `old` knows now run with other settings."""
    new = settings_of(run)
    changed = [name for name in run.benchmarks if name in old and old[name] != new.get(name, "")]
    said = [f"{name} from {old[name] or 'none'} to {new.get(name) or 'none'}" for name in changed]
    return [f"the run settings changed, which can move a time: {units.listed(said)}"] if said else []


def _hollow(run: Run) -> Iterator[str]:
    """Benchmarks that some processes lack, and do not say why. `ab` drops any that had enough turns."""
    complete = [process for process in run.processes if not process.cut_short]
    having = Counter(name for process in complete for name in process.measurements)
    # Files of different benchmarks, put into one folder by hand, are no repeats of one another.
    if run.plan is None and max(having.values(), default=0) == 1:
        return
    few = {name for name, count in having.items() if count < min(len(complete), FEWEST_PAIRS)}
    if lacking := [(name, p) for p in complete for name in few - p.measurements.keys() - p.left_out]:
        name, process = min(lacking, key=lambda pair: pair[0])
        some = len({name for name, _ in lacking})
        example = f"{process.path.name} lacks {name}"
        yield f"{some} of {len(having)} benchmarks are absent from some processes: {example}"


def _copies(run: Run) -> Iterator[str]:
    """The process is the unit of evidence, so one that is there twice counts for too much."""
    for one, other in combinations(run.processes, 2):
        if one.context == other.context and one.measurements == other.measurements and not _is_exact(one):
            yield f"{other.path.name} is a copy of {one.path.name}"
            return


def _is_exact(process: Process) -> bool:
    """Times from a simulated or a coarse clock can honestly agree."""
    times = (time for one in process.measurements.values() for time in one.metrics.get("real_time", ()))
    coarse = all(math.isclose(time, float(f"{time:.7g}"), rel_tol=1e-12) for time in times)
    return coarse or process.context.get("sim_clock") == "virtual"


def _mixed_revisions(run: Run) -> Iterator[str]:
    for name in run.names:
        found = (one for part in run.parts for one in part.benchmarks.get(name, ()))
        if len(revisions := sorted({one.revision for one in found if one.status is Status.OK})) > 1:
            yield f"its processes measured {name} by method revisions {' and '.join(map(str, revisions))}"
            return
