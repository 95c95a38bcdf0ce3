"""The noise between runs, as a baseline has learned it."""

from collections.abc import Collection, Sequence
from pathlib import Path

from hipgauge.compare.evidence import LearnedNoise
from hipgauge.compare.subject import Subject
from hipgauge.model import Run


def learned_noise(
    run: Run, subjects: Sequence[Subject], controls: Collection[str], where: Path | None
) -> dict[Subject, LearnedNoise]:
    return {}
