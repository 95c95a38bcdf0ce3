"""The gate: a run set against a baseline, row by row, down to a verdict."""

from hipgauge.gate.judgement import Judgement, Remeasure, judge
from hipgauge.gate.options import Options
from hipgauge.gate.rows import GateRow

__all__ = ["GateRow", "Judgement", "Options", "Remeasure", "judge"]
