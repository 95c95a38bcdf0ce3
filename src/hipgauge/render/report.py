"""What a command has to say, in no particular format. Every string here is plain, untrusted text."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from hipgauge.errors import ExitCode, InputError
from hipgauge.fingerprint import device_of
from hipgauge.verdict import VERDICT_WORDS, Verdict

if TYPE_CHECKING:
    from hipgauge.render.board import Dashboard
    from hipgauge.trees import CallTree


class Tone(StrEnum):
    PLAIN = "plain"
    GOOD = "good"
    BAD = "bad"
    UNSURE = "unsure"


CHANGE_TONES = {Verdict.REGRESSED: Tone.BAD, Verdict.IMPROVED: Tone.GOOD, Verdict.INCONCLUSIVE: Tone.UNSURE}
"""The tone of a change, by its verdict."""
WORD_TONES = {"pass": Tone.GOOD, "regression": Tone.BAD, "incomplete": Tone.UNSURE}
"""The tone of a verdict on the whole."""


@dataclass(frozen=True, slots=True)
class Cell:
    """Text for people, and optionally the number behind it, for sorting."""

    text: str
    value: float | None = None
    tone: Tone = Tone.PLAIN

    @classmethod
    def of(cls, value: float | None, spell: Callable[[float], str], tone: Tone = Tone.PLAIN) -> "Cell":
        """Empty where there is no number."""
        return cls("") if value is None else cls(spell(value), value, tone)


@dataclass(frozen=True, slots=True)
class Table:
    """Terminal and Markdown show the first `brief` rows (none: all of them); HTML shows every row."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    brief: int | None = None

    def first(self, count: int | None) -> "Table":
        """The first rows (none: all of them), without the columns in which they have nothing."""
        rows = self.rows[:count]
        used = [index for index in range(len(self.columns)) if any(row[index].text for row in rows)]
        return Table(self.title, [self.columns[i] for i in used], [[row[i] for i in used] for row in rows])


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that changed, in a sentence. `lines` say more, such as the call path."""

    text: str
    tone: Tone = Tone.PLAIN
    lines: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Details:
    """Markdown folds away all that follows, so that a pull request's comment is short."""


@dataclass(frozen=True, slots=True)
class Command:
    """A shell command to copy, so it is never wrapped in a way that breaks it."""

    title: str
    argv: Sequence[str]


@dataclass(frozen=True, slots=True)
class Curve:
    label: str
    x: Sequence[float]
    y: Sequence[float]


@dataclass(frozen=True, slots=True)
class LineChart:
    """Curves on logarithmic axes. Only HTML draws it."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Curve]
    x_unit: str = ""
    y_unit: str = ""
    """`bytes`, `ns` or `bytes/s` give ticks such as `4 KiB`, `10 µs` and `1 GB/s`. Others are counts."""


@dataclass(frozen=True, slots=True)
class Interval:
    label: str
    change: float
    low: float
    high: float
    tone: Tone = Tone.PLAIN

    @classmethod
    def in_band(cls, label: str, change: float, band: float, verdict: Verdict) -> "Interval":
        """A band is a ratio, and so reaches less far down than up."""
        return cls(label, change, 1 / (1 + band) - 1, band, CHANGE_TONES.get(verdict, Tone.PLAIN))


@dataclass(frozen=True, slots=True)
class IntervalChart:
    """Changes, as fractions, each with its interval or band. Only HTML draws it."""

    title: str
    intervals: Sequence[Interval]
    legend: str = "A dot is the change, and its bar is the range that noise leaves open."


class FlameBox(NamedTuple):
    """A call, with all that it calls. `parent` is the index of an earlier box, or -1."""

    parent: int
    function: str
    place: str
    width: int
    old: int | None
    new: int


@dataclass(frozen=True, slots=True)
class FlameGraph:
    """A benchmark's calls and a table of its functions. Only HTML draws it."""

    title: str
    summary: str
    unit: str
    boxes: Sequence[FlameBox]
    functions: Table


Block = Table | Paragraph | Finding | Details | Command | LineChart | IntervalChart | FlameGraph


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    SKIPPED = "skipped"


@dataclass(frozen=True, slots=True)
class Case:
    """One JUnit test case."""

    name: str
    outcome: Outcome
    message: str = ""


@dataclass(frozen=True, slots=True)
class Origin:
    """A run, or a set of runs, that a report is about."""

    name: str
    gpu: str
    date: str
    host: str = ""

    @classmethod
    def of(cls, name: object, context: Mapping[str, str]) -> "Origin":
        gpu = str(device) if (device := device_of(context)).known else ""
        return cls(str(name), gpu, context.get("date", ""), context.get("host_name", ""))


@dataclass(frozen=True, slots=True)
class Sample:
    """One Prometheus gauge, in seconds or bytes. `name` gains the prefix `hipgauge_`."""

    name: str
    help: str
    labels: Mapping[str, str]
    value: float


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    headline: str
    """The verdict or the main finding, in one sentence. Every format puts it first."""
    blocks: Sequence[Block] = ()
    warnings: Sequence[str] = ()
    data: Mapping[str, object] = field(default_factory=dict)
    """The JSON document. The renderer adds the report's own to its `warnings`."""
    records: Sequence[Mapping[str, object]] = ()
    """The CSV rows: flat, with numbers as numbers."""
    cases: Sequence[Case] = ()
    exit_code: ExitCode = ExitCode.PASS
    notices: Sequence[str] = ()
    """Warnings that belong to the result itself, such as "this is no GPU". They follow the headline."""
    headline_tone: Tone | None = None
    """Where the exit code alone would give the headline a misleading colour."""
    origins: Sequence[Origin] = ()
    """The page names these under its headline."""
    samples: Sequence[Sample] = ()
    labels: Mapping[str, str] = field(default_factory=dict)
    """What every sample has, the verdict's too, such as its host and GPU."""
    hosts: Sequence[str] = ()
    """The nodes to look at."""
    call_trees: Sequence[Mapping[str, "CallTree"]] = ()
    """What the formats for profile viewers export: one run's trees, or the old run's and the new run's."""
    dashboard: "Dashboard | None" = None

    @property
    def tone(self) -> Tone:
        return self.headline_tone or WORD_TONES[VERDICT_WORDS.get(self.exit_code, "incomplete")]

    def trees_by_benchmark(self) -> Iterator[tuple[str, list["CallTree"]]]:
        """The benchmarks that have a tree in every run."""
        if not 1 <= len(self.call_trees) <= 2:
            raise InputError("call trees are exported from one run, or from two that are compared")
        names = [name for name in self.call_trees[0] if name in self.call_trees[-1]]
        if not names:
            raise InputError("there are no call trees to export: only a run that counted work has them")
        return ((name, [trees[name] for trees in self.call_trees]) for name in names)

    def without_repeats(self) -> "Report":
        notices = dict.fromkeys(self.notices)
        warnings = [warning for warning in dict.fromkeys(self.warnings) if warning not in notices]
        return replace(self, notices=list(notices), warnings=warnings)
