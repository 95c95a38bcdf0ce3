"""The comparisons of a bisection. Each has a folder, from which an interrupted search resumes."""

import hashlib
import math
import re
import shutil
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import TextIO

from hipgauge.compare.bisection import Aim, Question, Trial
from hipgauge.compare.comparison import Comparison, compare
from hipgauge.compare.turns import Goal, Turns
from hipgauge.errors import CannotVouchError, HipgaugeError
from hipgauge.files import write_atomically, writing
from hipgauge.judge.options import Options
from hipgauge.measure.libraries import library_identities
from hipgauge.measure.locate import search_path
from hipgauge.measure.setups import Setups, Side, require_times, sameness
from hipgauge.read import load_run
from hipgauge.stats.constants import SHARP_ENOUGH

_FINISHED = "finished"
_ENDED = "search-ended"


@dataclass(frozen=True, slots=True)
class Caveats:
    same_ends: list[tuple[str, str]] = field(default_factory=list)
    without_libraries: list[Path] = field(default_factory=list)
    """Executables that do not say what they loaded."""
    why_no_lockstep: list[str] = field(default_factory=list)


class Builds:
    def __init__(self, setups: Setups, path: Path, goal: Goal, options: Options, log: TextIO) -> None:
        self._setups, self._path, self._goal, self._options, self._log = setups, path, goal, options, log
        self._sides: dict[str, Side] = {}
        self.caveats = Caveats()

    def compare(self, question: Question) -> Trial:
        names = (question.old, question.new)
        if faults := {name: fault for name in names if (fault := self._load(name))}:
            return Trial(None, faults)
        sides = [self._sides[name] for name in names]
        if question.aim is Aim.ENDS and (cause := sameness(sides)):
            if not self._goal.allow_same:
                raise CannotVouchError(cause)
            self.caveats.same_ends.append(names)
        goal = self._goal_for(question)
        folder = self._folder(f"{question.aim}-{question.new}-{_digest(sides, goal)}")
        if (folder / _FINISHED).exists():
            return Trial(self._judge(question, folder))
        return self._measure(question, goal, folder)

    def end(self) -> None:
        """A later search measures anew, since a build can change in files of which nothing here knows."""
        for marker in self._path.glob(f"*/{_FINISHED}"):
            with writing(marker):
                marker.replace(marker.with_name(_ENDED))

    def _folder(self, name: str) -> Path:
        """The runs of a search that has ended stay as they are."""
        folders = (self._path / (name if number == 1 else f"{name}-{number}") for number in count(1))
        return next(folder for folder in folders if not (folder / _ENDED).exists())

    def _load(self, name: str) -> str:
        """Learn what the build is. Returns why it does not load, if so."""
        if name in self._sides:
            return ""
        bench = self._setups[name]
        try:
            side = Side(name, bench, bench.context if bench.is_ours else {})
            if bench.is_ours and not self._goal.allow_same:
                side.require_own_libraries()
        except HipgaugeError as error:
            return f"it does not load: {error}"
        require_times(name, bench)
        if side.own_folders and not bench.is_ours:
            self.caveats.without_libraries.append(bench.path)
        self._sides[name] = side
        return ""

    def _goal_for(self, question: Question) -> Goal:
        goal, changes = self._goal, question.slowdowns.values()
        timed = [change.fraction for change in changes if not change.metric.is_steady]
        enough = SHARP_ENOUGH * min(timed, default=math.inf) if question.aim is Aim.HALVE else 0
        halves_by_time = question.aim is Aim.HALVE and not any(change.metric.counted for change in changes)
        return replace(
            goal,
            precision=max(goal.precision, enough),
            allow_same=True,  # most builds of a list change nothing
            work=goal.work and not halves_by_time,
            only=sorted(question.slowdowns) or None,
        )

    def _measure(self, question: Question, goal: Goal, folder: Path) -> Trial:
        if folder.exists():  # from a try that did not end well
            with writing(folder):
                shutil.rmtree(folder)
        # Copies, since a benchmark that crashed in one comparison deserves another try in the next.
        setups = {name: replace(self._setups[name]) for name in (question.old, question.new)}
        print(f"{question.aim}: {question.new} against {question.old}", file=self._log, flush=True)
        turns = Turns(setups, folder, goal, self._options)
        try:
            turns.take(self._log)
        except CannotVouchError:
            if turns.count or not (turns.failures or turns.interrupted):
                raise
        if turns.interrupted:
            raise KeyboardInterrupt
        if not turns.count:
            return Trial(None, turns.failures)
        comparison = self._judge(question, folder)
        faults = _lone_failures(question, comparison) | turns.failures
        if not faults:
            write_atomically(folder / _FINISHED, "")
        if turns.why_no_lockstep and goal.lockstep:
            self.caveats.why_no_lockstep.append(turns.why_no_lockstep)
        return Trial(comparison, faults)

    def _judge(self, question: Question, folder: Path) -> Comparison:
        return compare(load_run(folder / question.old), load_run(folder / question.new), self._options)


def _lone_failures(question: Question, comparison: Comparison) -> dict[str, str]:
    old, new = comparison.old, comparison.new
    return {
        build: f"{name} failed: {run.worst(name).message}"
        for build, run, other in ((question.old, old, new), (question.new, new, old))
        for name in run.failed
        if name not in other.failed
    }


def _digest(sides: list[Side], goal: Goal) -> str:
    """Of all that decides what is measured, so that a rebuilt library or another filter is measured anew."""
    parts: list[object] = [goal]
    for side in sides:
        bench, context = side.bench, side.context
        folders = [bench.path.parent, *search_path(bench.environment)]
        files = [bench.path, *(file for folder in folders for file in sorted(folder.glob("*.so*")))]
        files += map(Path, re.findall(r"[^: ]+", side.variables.get("LD_PRELOAD", "")))
        parts += (side.name, bench.request, bench.environment, library_identities(context))
        parts += ((str(file), file.stat().st_mtime_ns) for file in files if file.exists())
        parts += sorted((key, context[key]) for key in context if key.startswith(("env.", "gpu_uuid")))
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]
